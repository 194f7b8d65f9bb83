/* What the rules on memory share. */
#pragma once

#include "host/advice/rule.h"
#include "host/model/memory_use.h"

bool hd_use_swaps(const hd_memory_use *use);

/* The hd_memory_use of the processes for which `test` holds, as pointers into the facts. */
GPtrArray *hd_uses_where(const hd_facts *facts, bool (*test)(const hd_memory_use *use));

hd_rank_set *hd_ranks_of_uses(const GPtrArray *uses);

/* "rank 1", "ranks 0-3" or, in a job without ranks, "the program". To be freed. */
char *hd_memory_owner_words(const hd_facts *facts, const hd_rank_set *ranks);

/* 0 for a metric that the job lacks. */
double hd_cost_amount(const hd_costs *costs, const hd_cost *cost, hd_metric_id metric);

/* The threads lost `lost_ns` of their time on the paths for which `chosen` is not 0. This gives the
 * wall time that they would gain, with the waits that the loss caused. If that is worth telling,
 * those waits are claimed. Otherwise the saving is 0. */
bool hd_claim_own_loss(const hd_facts *facts, hd_advice *advice, const hd_id *chosen,
                       double lost_ns, double *saving_ns, GError **error);

/* A finding at the code that has most of `metric` in `costs`, for those of `uses` that are known to
 * have been there. `*function` is that code's name, to be freed, or NULL if no sample saw it. */
hd_finding *hd_paging_finding(const hd_facts *facts, const GPtrArray *uses, const hd_costs *costs,
                              hd_metric_id metric, char **function);
