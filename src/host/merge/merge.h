/* Makes one recording from the checkpoints of a run's processes. */
#pragma once

#include "host/merge/gaps.h"
#include "host/store/writer.h"

/* Writes the recording and finishes `writer`. The merge fails rather than leave out what it could
 * not read. `notice`, which may be NULL, becomes the job's first. The checkpoints stay as they are.
 * The checkpoint index's worker pool does the work, and the result does not depend on who that is.
 */
bool hd_merge_write(const hd_run *run, const char *folder, const hd_checkpoint_index *checkpoints,
                    const char *notice, hd_writer *writer, hd_coverage *coverage, GError **error);

extern const hd_task hd_task_merge;
