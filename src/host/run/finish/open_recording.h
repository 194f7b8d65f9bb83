/* Opens a recording for a command that reads it, whether or not its job has finished it. */
#pragma once

#include "host/merge/gaps.h"
#include "host/store/recording.h"
#include "host/store/run.h"

/* Finishes the recording first if its job is proved over. Otherwise
 * it gives a snapshot, and leaves the recording and its checkpoints as they are. */
hd_recording *hd_open_recording(const char *path, GError **error);

/* Merges the checkpoint index in a temporary folder. `notice` may be NULL. */
hd_recording *hd_open_snapshot(const char *path, const hd_run *run,
                               hd_checkpoint_index *checkpoints, const char *notice,
                               hd_coverage *coverage, GError **error);
