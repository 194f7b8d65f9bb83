/* Tells the user what a recording lacks: ranks with no data, ranks without their latest data, and
 * processes that were not counted. */
#pragma once

#include "host/merge/checkpoint_index.h"
#include "host/model/job.h"
#include "host/model/rank_set.h"

/* How whole a merge is, so that a second one of the same run can be held against it. */
typedef struct {
    uint64_t alive_ns; /* of the data that was read, summed over the processes */
    uint32_t processes, unnamed_modules;
    bool lacks_data;  /* that was measured */
    bool awaits_more; /* a later merge may do better, so the checkpoints are worth keeping */
    bool is_stray;    /* a rank other than 0, left on its own by a launcher that is not known */
} hd_coverage;

typedef struct {
    const hd_checkpoint_index *checkpoints;
    hd_coverage *coverage;
    uint64_t collapse_epoch_ns;
    hd_rank_set *present, *stale, *damaged, *living;
    GPtrArray *outsiders;       /* program names */
    GPtrArray *hosts_with_more; /* their live segments may hold what is missing */
    const hd_index_entry *first_living;
} hd_gaps;

/* A process that saved its data after `collapse_epoch_ns`, when a crash or a verdict had ended the
 * job, lacks nothing. That is UINT64_MAX if the job ended otherwise. */
hd_gaps hd_gaps_start(const hd_checkpoint_index *checkpoints, uint64_t collapse_epoch_ns,
                      hd_coverage *coverage);

/* `source` is where the process's data came from, or NULL if it gave none. */
void hd_gaps_add(hd_gaps *gaps, const hd_process *process, const hd_index_entry *entry,
                 const hd_index_source *source);

/* Adds the notices and frees `gaps`. `explained` says that an empty job has its notice already. */
void hd_gaps_finish(hd_gaps *gaps, hd_job *job, bool explained);
