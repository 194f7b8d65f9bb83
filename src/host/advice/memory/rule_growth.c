/* A process's memory keeps growing long after its start. */
#include "core/base/attributes.h"
#include "core/metrics/list.h"
#include "host/advice/memory/memory_facts.h"
#include "host/advice/places.h"
#include "host/advice/words.h"
#include "host/memory/history.h"
#include "host/memory/limit_words.h"

#include <string.h>

#define MOST_OTHER_PLACES 3
/* All of a shorter life may be its start. */
#define SHORTEST_LIFE_NS (HD_SECOND / 2)
/* Of the runtime. Brief bursts of faults meet too few ticks for a smaller saving to be known well.
 */
#define LEAST_PROMISED_SHARE 0.2

static bool grows(const hd_memory_use *use)
{
    return use->end_ns - use->start_ns >= SHORTEST_LIFE_NS &&
           hd_growth_matters(&use->steady, use->peak_bytes);
}

static double bytes_a_second(const hd_memory_use *use)
{
    return grows(use) ? (double)use->steady.bytes / (double)use->steady.ns * HD_SECOND : 0;
}

static int fastest_first(gconstpointer a, gconstpointer b)
{
    double first = bytes_a_second(*(hd_memory_use *const *)a),
           second = bytes_a_second(*(hd_memory_use *const *)b);
    return (first < second) - (first > second);
}

/* Removes the processes that grew at the same path as the first, and returns their ranks. */
static hd_rank_set *take_alike(GPtrArray *uses, double *filling_ns)
{
    hd_id path = ((const hd_memory_use *)uses->pdata[0])->steady.path;
    g_autoptr(GArray) ranks = g_array_new(FALSE, TRUE, sizeof(bool));
    guint kept = 0;
    for (guint i = 0; i < uses->len; i++) {
        hd_memory_use *use = uses->pdata[i];
        if (use->steady.path != path) {
            uses->pdata[kept++] = use;
            continue;
        }
        g_array_set_size(ranks, MAX(ranks->len, (guint)use->rank + 1));
        g_array_index(ranks, bool, use->rank) = true;
        *filling_ns += (double)use->filling_ns;
    }
    g_ptr_array_set_size(uses, (gint)kept);
    hd_rank_set *set = hd_rank_set_new();
    for (guint rank = 0; rank < ranks->len; rank++) {
        if (g_array_index(ranks, bool, rank))
            hd_rank_set_add(set, (int32_t)rank);
    }
    return set;
}

/* All processes under the same limit fill it together. */
static char *outlook_of(const hd_facts *facts, const hd_memory_use *worst)
{
    if (!worst->limit.bytes)
        return g_strdup("Its limit is not known.");
    double room_bytes = (double)worst->limit.bytes, pace = 0;
    uint64_t late_ns = worst->end_ns - MIN(worst->steady.ns / 4, worst->end_ns);
    for (guint i = 0; i < facts->memory->len; i++) {
        const hd_memory_use *use = &g_array_index(facts->memory, hd_memory_use, i);
        if (use != worst && (use->limit.scope != worst->limit.scope || use->end_ns < late_ns ||
                             use->start_ns > worst->end_ns || strcmp(use->host, worst->host) != 0))
            continue;
        room_bytes -= (double)use->peak_bytes;
        pace += bytes_a_second(use);
    }
    if (room_bytes <= 0)
        return g_strdup_printf("The job has reached %s.", hd_limit_words(worst->limit).text);
    return g_strdup_printf("At that pace the job would reach %s after %s.",
                           hd_limit_words(worst->limit).text,
                           hd_seconds((double)worst->end_ns / HD_SECOND + room_bytes / pace).text);
}

/* Memory that is used again needs no page faults. */
static bool claim_faults(const hd_facts *facts, hd_advice *advice, hd_id path, double filling_ns,
                         double *saving_ns, GError **error)
{
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return false;
    g_autofree hd_id *chosen = g_new0(hd_id, facts->paths->paths->len);
    for (hd_id id = path; id < facts->paths->paths->len; id++)
        chosen[id] = id == path ? id : chosen[hd_paths_path(facts->paths, id)->parent];
    hd_metric_id kernel = hd_metrics_find(facts->metrics, hd_metric_kernel.name);
    double kernel_ns = kernel < costs->width ? hd_amount_at(costs, kernel, chosen) : 0;
    return hd_claim_own_loss(facts, advice, chosen, MIN(kernel_ns, filling_ns), saving_ns, error);
}

static void describe(const hd_facts *facts, const hd_memory_use *worst, double saving_ns,
                     hd_finding *finding)
{
    hd_id path = worst->steady.path;
    g_autofree char *function = path ? hd_function_words(facts->paths, path) : NULL;
    g_autofree char *owner = hd_memory_owner_words(facts, finding->ranks);
    g_autofree char *outlook = outlook_of(facts, worst);
    finding->cause = HD_CAUSE_GROWTH;
    hd_finding_say(finding, "Memory: %s grew steadily%s%s, by %s%s a second, to %s.\n%s", owner,
                   function ? " in " : "", function ? function : "",
                   hd_rank_set_size(finding->ranks) > 1 ? "up to " : "",
                   hd_bytes((uint64_t)bytes_a_second(worst)).text, hd_bytes(worst->peak_bytes).text,
                   outlook);
    if (saving_ns >= LEAST_PROMISED_SHARE * (double)facts->load.runtime_ns)
        hd_promise(facts, finding, "Reuse", saving_ns);
    finding->cure = g_strdup_printf("Free or reuse the blocks that %s fills. `--check mem` shows "
                                    "where they are allocated.",
                                    function ? function : "the program");
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    if (!facts->memory)
        return true;
    g_autoptr(GPtrArray) uses = hd_uses_where(facts, grows);
    hd_advice_rule_out(advice, HD_FINDING_MEMORY);
    if (!uses->len)
        return true;
    g_ptr_array_sort(uses, fastest_first);
    const hd_memory_use *worst = uses->pdata[0];
    double filling_ns = 0, saving_ns = 0;
    g_autoptr(hd_rank_set) ranks = take_alike(uses, &filling_ns);
    if (worst->steady.path &&
        !claim_faults(facts, advice, worst->steady.path, filling_ns, &saving_ns, error))
        return false;
    hd_finding *finding = hd_finding_new(HD_FINDING_MEMORY, ranks, NULL,
                                         hd_stack_at(facts->paths, worst->steady.path));
    describe(facts, worst, saving_ns, finding);
    while (uses->len && finding->related->len < MOST_OTHER_PLACES) {
        hd_named_stack *stack =
            hd_stack_at(facts->paths, ((const hd_memory_use *)uses->pdata[0])->steady.path);
        g_autoptr(hd_rank_set) others = take_alike(uses, &filling_ns);
        g_ptr_array_add(finding->related,
                        hd_finding_new(HD_FINDING_RELATED, others, "grew here", stack));
    }
    g_ptr_array_add(advice->findings, finding);
    return true;
}

const hd_rule hd_rule_growth = {judge};
