/* Merges an unfinished recording in place, and clears its checkpoints away. */
#pragma once

#include "host/merge/merge.h"
#include "host/run/finish/job_evidence.h"

/* The caller holds the folder's lock. On failure the checkpoints stay, for another try. They also
 * stay if a later merge may do better. */
bool hd_finish_recording(const char *path, const hd_run *run,
                         const hd_checkpoint_index *checkpoints, const char *notice,
                         hd_coverage *coverage, GError **error);

/* Why another command than the job's `heddle run` would finish its recording. */
typedef enum {
    HD_TO_READ,  /* only if the job is proved over */
    HD_TO_MERGE, /* likewise, but also to add to a finished one whose checkpoints were kept */
    HD_TO_FORCE, /* the user says that the job is over */
} hd_finish_purpose;

typedef enum {
    HD_FINISH_FAILED,
    HD_FINISH_DONE,
    HD_FINISH_NOT_NEEDED,
    HD_FINISH_DECLINED, /* the job is not proved over */
    HD_FINISH_BUSY,     /* another heddle is running or merging the job */
} hd_finish_result;

/* `evidence` is set, for the caller to clear, once the run's folder has been read. */
hd_finish_result hd_finish_abandoned(const char *path, hd_finish_purpose purpose,
                                     const hd_worker_pool *pool, hd_job_evidence *evidence,
                                     GError **error);

/* Has another command finished this run's recording? */
bool hd_is_finished(const char *path, uint64_t run_id);
