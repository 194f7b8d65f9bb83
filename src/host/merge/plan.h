/* Who merges which processes. They are dealt out in turns: in each, every worker gets a
 * batch of neighbours, in the workers' order. So however many they are, the leader hears of the
 * processes in their own order. */
#pragma once

#include "host/merge/checkpoint_index.h"

typedef struct {
    uint32_t first, end; /* indexes into the checkpoint index */
} hd_batch;

typedef struct {
    uint32_t turns;
    uint32_t batch_size; /* a batch is larger only so as not to split a rank */
    GArray *batches;     /* hd_batch: this member's, by turn */
    GPtrArray *entries;  /* hd_index_entry, by index; a helper has only those of its batches */
} hd_plan;

/* How many members the merge of so many processes can keep busy. */
size_t hd_plan_most_members(const hd_worker_pool *pool, size_t processes);

/* Called by all members. Helpers have no checkpoint index. */
hd_plan hd_plan_deal(hd_workers *workers, const hd_checkpoint_index *checkpoints);
void hd_plan_clear(hd_plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_plan, hd_plan_clear)
