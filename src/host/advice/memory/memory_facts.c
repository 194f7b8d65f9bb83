#include "host/advice/memory/memory_facts.h"

#include "core/base/attributes.h"
#include "host/advice/claims.h"
#include "host/advice/places.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"
#include "host/memory/history.h"

#define LEAST_SAVING_NS (50.0 * HD_MILLISECOND)
/* Loading a large program takes some major faults too. */
#define LEAST_MAJOR_FAULTS 1000
#define LEAST_SWAPPED_BYTES (8 << 20)

bool hd_use_swaps(const hd_memory_use *use)
{
    return use->swapped_bytes >= LEAST_SWAPPED_BYTES && use->major_faults >= LEAST_MAJOR_FAULTS;
}

GPtrArray *hd_uses_where(const hd_facts *facts, bool (*test)(const hd_memory_use *use))
{
    GPtrArray *uses = g_ptr_array_new();
    for (guint i = 0; facts->memory && i < facts->memory->len; i++) {
        hd_memory_use *use = &g_array_index(facts->memory, hd_memory_use, i);
        if (test(use))
            g_ptr_array_add(uses, use);
    }
    return uses;
}

hd_rank_set *hd_ranks_of_uses(const GPtrArray *uses)
{
    hd_rank_set *ranks = hd_rank_set_new();
    for (guint i = 0; i < uses->len; i++)
        hd_rank_set_add(ranks, ((const hd_memory_use *)uses->pdata[i])->rank);
    return ranks;
}

char *hd_memory_owner_words(const hd_facts *facts, const hd_rank_set *ranks)
{
    return hd_facts_ranks(facts) > 1 ? hd_ranks_words(ranks) : g_strdup("the program");
}

double hd_cost_amount(const hd_costs *costs, const hd_cost *cost, hd_metric_id metric)
{
    return metric < costs->width ? (double)hd_cost_values(cost)[metric] : 0;
}

/* The waits that were blamed on the chosen paths, and that no rule has claimed. */
static bool waits_at(const hd_facts *facts, const hd_advice *advice, const hd_id *chosen,
                     double *waits_ns, GError **error)
{
    *waits_ns = 0;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_KINDS; kind++) {
        const hd_loss *loss = hd_loss_with_places(facts, kind, error);
        if (!loss)
            return false;
        *waits_ns += hd_amount_at(loss->costs, HD_METRIC_IDLE, chosen) /
                     MAX((double)hd_costs_total(loss->costs, HD_METRIC_IDLE), 1) *
                     hd_unclaimed_ns(facts, advice, kind);
    }
    return true;
}

bool hd_claim_own_loss(const hd_facts *facts, hd_advice *advice, const hd_id *chosen,
                       double lost_ns, double *saving_ns, GError **error)
{
    const hd_costs *costs = hd_facts_costs(facts, error);
    double waits_ns;
    if (!costs || !waits_at(facts, advice, chosen, &waits_ns, error))
        return false;
    double runtime_ns = MAX((double)facts->load.runtime_ns, 1);
    double share = MIN(lost_ns / MAX(hd_amount_at(costs, HD_METRIC_TIME, chosen), 1), 1);
    /* Only a rank's main process counts among the workers, but its children may run beside it. */
    double workers = MAX((double)MAX(facts->load.workers, 1),
                         (double)hd_costs_total(costs, HD_METRIC_CPU) / runtime_ns);
    *saving_ns =
        MIN((lost_ns + MIN(share * waits_ns, (workers - 1) * lost_ns)) / workers, runtime_ns);
    if (*saving_ns >= MAX(HD_USUAL_LEAST_SAVING * runtime_ns, LEAST_SAVING_NS))
        return hd_claim_at(facts, advice, chosen, share, NULL, error);
    *saving_ns = 0;
    return true;
}

static const hd_memory_use *worst_of(const GPtrArray *uses)
{
    const hd_memory_use *worst = uses->pdata[0];
    for (guint i = 1; i < uses->len; i++) {
        const hd_memory_use *use = uses->pdata[i];
        worst = use->faults > worst->faults ? use : worst;
    }
    return worst;
}

static hd_rank_set *ranks_at(const hd_facts *facts, const GPtrArray *uses, const hd_id *through,
                             hd_id path)
{
    hd_rank_set *ranks = hd_rank_set_new();
    for (guint i = 0; i < uses->len; i++) {
        const hd_memory_use *use = uses->pdata[i];
        hd_id own = through ? through[use->refault_path]
                            : hd_past_standard_code(facts->paths, use->refault_path);
        if (own == path || uses->len == 1)
            hd_rank_set_add(ranks, use->rank);
    }
    return ranks;
}

hd_finding *hd_paging_finding(const hd_facts *facts, const GPtrArray *uses, const hd_costs *costs,
                              hd_metric_id metric, char **function)
{
    g_autoptr(GArray) places =
        metric < costs->width ? hd_costly_places(facts->paths, costs, metric) : NULL;
    const hd_costly_place *place =
        places && places->len ? &g_array_index(places, hd_costly_place, 0) : NULL;
    hd_id path = place ? place->path : 0;
    hd_rank_set *there = place ? ranks_at(facts, uses, place->through, path) : hd_rank_set_new();
    if (!there->len) {
        g_array_unref(there);
        path = hd_past_standard_code(facts->paths, worst_of(uses)->refault_path);
        there = ranks_at(facts, uses, NULL, path);
    }
    g_autoptr(hd_rank_set) ranks = there;
    if (path && hd_path_function(facts->paths, path)->kind == HD_FRAME_MARKER)
        path = 0;
    *function = path ? hd_function_words(facts->paths, path) : NULL;
    return hd_finding_new(HD_FINDING_PAGING, ranks, NULL, hd_stack_at(facts->paths, path));
}
