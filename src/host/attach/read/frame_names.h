/* From walked frames to the stack that a user is shown. */
#pragma once

#include "host/attach/read/unwinder.h"
#include "host/model/finding.h"
#include "host/symbols/symbols.h"

/* Leaves out heddle's own frames. Sets `problem`, if it is still NULL, when a file gave no names.
 */
hd_named_stack *hd_name_frames(hd_symbols *symbols, hd_target *target, const GArray *frames,
                               char **problem);

/* Whether a thread with these frames was started by heddle, MPI or a driver for its own work. */
bool hd_frames_are_a_helpers(const hd_target *target, const GArray *frames);

/* Is the thread in a signal handler of heddle's, or just leaving a handler? */
bool hd_frames_are_in_a_tick(const hd_target *target, const GArray *frames);
