/* Threads wait while the kernel reads their memory back from swap space. */
#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "core/metrics/list.h"
#include "host/advice/memory/memory_facts.h"
#include "host/advice/words.h"
#include "host/memory/limit_words.h"

/* A system call may have faults as well, but it sleeps for reasons of its own. */
static bool may_be_system_call(const hd_function *function)
{
    if (function->kind != HD_FRAME_NATIVE && function->kind != HD_FRAME_UNNAMED)
        return true;
    return hd_classify_module(function->module) == HD_CLASS_LIBC &&
           !g_strrstr(function->name, "mem") && !g_strrstr(function->name, "str");
}

/* The time in faults, as `time_ns`: asleep on a line that has faults, or in the kernel there. */
static hd_costs *losses_of(const hd_facts *facts, const hd_costs *costs, hd_id *chosen)
{
    hd_metric_id faults = hd_metrics_find(facts->metrics, hd_metric_faults.name),
                 refault = hd_metrics_find(facts->metrics, hd_metric_refault.name);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (hd_cost_amount(costs, cost, faults) + hd_cost_amount(costs, cost, refault) > 0 &&
            !may_be_system_call(hd_path_function(facts->paths, cost->path)))
            chosen[cost->path] = cost->path;
    }
    hd_costs *losses = hd_costs_new(HD_BASIC_METRICS);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        uint64_t ns = cost->state == HD_STATE_BLOCKED
                          ? cost->time_ns
                          : (uint64_t)hd_cost_amount(costs, cost, refault);
        if (chosen[cost->path] && ns)
            hd_costs_append(losses, &(hd_cost){.path = cost->path, .time_ns = ns});
    }
    return losses;
}

static hd_finding *describe(const hd_facts *facts, const GPtrArray *uses, const hd_costs *losses,
                            double saving_ns)
{
    uint64_t swapped_bytes = 0, major_faults = 0;
    const hd_memory_use *worst = uses->pdata[0];
    for (guint i = 0; i < uses->len; i++) {
        const hd_memory_use *use = uses->pdata[i];
        swapped_bytes += use->swapped_bytes;
        major_faults += use->major_faults;
        worst = use->swapped_bytes > worst->swapped_bytes ? use : worst;
    }
    g_autofree char *function = NULL;
    hd_finding *finding = hd_paging_finding(facts, uses, losses, HD_METRIC_TIME, &function);
    g_autoptr(hd_rank_set) ranks = hd_ranks_of_uses(uses);
    g_autofree char *owner = hd_memory_owner_words(facts, ranks);
    finding->cause = HD_CAUSE_SWAPPING;
    hd_finding_say(finding,
                   "Swapping: %s had up to %s in swap space.\nThreads waited %s times for a page.",
                   owner, hd_bytes(swapped_bytes).text, hd_count(major_faults).text);
    hd_promise(facts, finding, "Enough memory", saving_ns);
    g_autofree char *beyond =
        worst->limit.bytes ? g_strconcat(" than ", hd_limit_words(worst->limit).text, NULL) : NULL;
    finding->cure = g_strdup_printf("Give the job more memory%s, or run fewer ranks on each host.",
                                    beyond ? beyond : "");
    return finding;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    g_autoptr(GPtrArray) uses = hd_uses_where(facts, hd_use_swaps);
    if (!uses->len)
        return true;
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return false;
    g_autofree hd_id *chosen = g_new0(hd_id, facts->paths->paths->len);
    g_autoptr(hd_costs) losses = losses_of(facts, costs, chosen);
    double saving_ns;
    if (!hd_claim_own_loss(facts, advice, chosen, (double)hd_costs_total(losses, HD_METRIC_TIME),
                           &saving_ns, error))
        return false;
    if (saving_ns > 0)
        g_ptr_array_add(advice->findings, describe(facts, uses, losses, saving_ns));
    else
        hd_advice_leave_open(advice, HD_FINDING_PAGING);
    return true;
}

const hd_rule hd_rule_swapping = {judge};
