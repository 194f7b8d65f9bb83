/* Records a period of this host's ranks, as checkpoints in a run's folder. */
#pragma once

#include "host/attach/find/ranks.h"

typedef struct {
    const char *folder;
    uint64_t run_id;
    int32_t ranks; /* of the whole job */
    uint64_t duration_ns;
    uint32_t rate; /* 0 for the default */
    bool is_asked; /* by a heddle on another host */
} hd_period_plan;

/* It ends early once all have ended, or hd_period_end_early has been called on any host. Each of
 * `processes` (hd_rank_process) that could not be read gets its `problem`. */
void hd_record_host_period(const GPtrArray *processes, const hd_period_plan *plan);

/* Signal-safe. */
void hd_period_end_early(const char *folder);
