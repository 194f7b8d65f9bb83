/* What can be known, from this host, of whether the job of an unfinished recording is over.
 *
 * It is over if its last supervisor has said so, or if all its supervisors ran on this kernel, no
 * process of it is left here, and each rank elsewhere has left its last data. Silence proves
 * nothing: a job may be stopped or young, and clocks and locks are not shared between hosts. */
#pragma once

#include "host/merge/checkpoint_index.h"

typedef struct {
    hd_checkpoint_index *checkpoints; /* with its `state` set */
    GPtrArray *live_folders; /* where the run's segments may be on this host; ends with NULL */
    bool is_supervised;      /* a supervisor is alive on this host */
    pid_t survivor;          /* a process of the job on this host, or 0 */
} hd_job_evidence;

hd_job_evidence hd_job_evidence_gather(const hd_worker_pool *pool, const char *folder,
                                       uint64_t run_id);
void hd_job_evidence_clear(hd_job_evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_job_evidence, hd_job_evidence_clear)
