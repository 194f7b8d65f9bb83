/* From walked frames to the call path that a user is shown. */
#pragma once

#include "host/attach/read/unwinder.h"
#include "host/model/paths.h"
#include "host/symbols/symbols.h"

/* Leaves out heddle's own frames, and an interpreter's where `python` has the placed frames that
 * they run. Unless the walk `is_complete`, the path starts with a marker that
 * says so. Sets `problem`, if that is still NULL, when a file gave no names. */
hd_id hd_name_frames(hd_symbols *symbols, hd_paths *paths, hd_target *target, const GArray *frames,
                     const hd_python_stack *python, bool is_complete, char **problem);

/* An MPI function that ends in a jump leaves no frame, but the call to it still names it. NULL
 * unless the code before `return_address` is such a call; to be freed. */
char *hd_mpi_call_before(hd_symbols *symbols, const hd_target *target, hd_target_module *caller,
                         uint64_t return_address);

/* Whether a thread with these frames was started by heddle, MPI or a driver for its own work. */
bool hd_frames_are_a_helpers(const hd_target *target, const GArray *frames);

/* Is the thread in a signal handler of heddle's, or just leaving a handler? */
bool hd_frames_are_in_a_tick(const hd_target *target, const GArray *frames);
