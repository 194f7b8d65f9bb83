/* One member's share of the two passes over a run's checkpoints. The first names all paths and
 * surveys the ranks. The second judges each process and sends its rows to the leader. */
#pragma once

#include "host/merge/gaps.h"
#include "host/merge/part.h"
#include "host/merge/plan.h"

/* What all members know of the step in hand from the start. */
typedef struct {
    uint64_t start_epoch_ns, wall_ns;
    int32_t ranks;
    uint32_t first_process; /* how many processes the steps before it have */
    bool has_ranks;
} hd_job_frame;

/* Called by all members. Only the leader has `gaps`. */
void hd_passes_run(hd_merge *merge, hd_workers *workers, const hd_plan *plan, hd_gaps *gaps,
                   const hd_job_frame *frame);

/* A process as its checkpoint index entry tells it. Its texts are the entry's. */
hd_process hd_process_of(const hd_index_entry *entry, const hd_job_frame *frame);
