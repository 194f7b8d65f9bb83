/* All ranks and threads of a parallel job sleep, so nobody waits and no efficiency shows it. */
#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "host/advice/place_times.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"

/* A short pause is most likely meant. */
#define LEAST_SHARE 0.25
#define LEAST_SLEEP_NS (500.0 * HD_MILLISECOND)
/* Of the time that threads were blocked. With less, the sleepers may be mere bystanders. */
#define MOSTLY 0.7

/* Useful time is work or blocked, and runnable time includes the work, so this is a lower bound. */
static double blocked_ns_of(const hd_load *load)
{
    return ((double)load->useful_ns - (double)load->runnable_ns) / (double)MAX(load->workers, 1);
}

/* One that polls for a busy rank sleeps too, but then that rank does not. */
static double least_blocked_ns(const hd_facts *facts)
{
    double least_ns = blocked_ns_of(&facts->load);
    const GArray *processes = facts->recording ? facts->recording->job->processes : NULL;
    hd_rank_loads loads = {0};
    for (guint i = 0; processes && i < processes->len; i++) {
        const hd_process *process = &g_array_index(processes, hd_process, i);
        if (process->rank == HD_NO_RANK)
            break;
        hd_rank_loads_add(&loads, process->rank, &process->load);
        if (i + 1 == processes->len || process[1].rank != process->rank)
            least_ns = MIN(least_ns, blocked_ns_of(&loads.main));
    }
    return least_ns;
}

static bool is_programs(const hd_paths *paths, hd_id path)
{
    while (path && !hd_is_users_file(hd_paths_file(paths, hd_path_site(paths, path)->file)) &&
           !(*hd_path_function(paths, path)->module &&
             hd_classify_module(hd_path_function(paths, path)->module) == HD_CLASS_USER))
        path = hd_paths_path(paths, path)->parent;
    return path != 0;
}

/* The program's own sleeps, as opposed to those of a script around it. Empty unless they are most
 * of its blocked time. */
static hd_costs *sleeps_in(const hd_paths *paths, const hd_costs *costs)
{
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(paths);
    hd_costs *sleeps = hd_costs_new(HD_BASIC_METRICS);
    double blocked_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (cost->state != HD_STATE_BLOCKED || !hd_cost_is_useful(roles, cost) ||
            !is_programs(paths, cost->path))
            continue;
        blocked_ns += (double)cost->time_ns;
        if (hd_cost_is_sleep(paths, cost))
            hd_costs_append(sleeps, cost);
    }
    if ((double)hd_costs_total(sleeps, HD_METRIC_TIME) < MOSTLY * blocked_ns)
        hd_costs_resize(sleeps, 0);
    return sleeps;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    double least_ns = MAX(LEAST_SHARE * (double)facts->load.runtime_ns, LEAST_SLEEP_NS);
    double shared_ns = facts->load.workers < 2 ? 0 : least_blocked_ns(facts);
    if (shared_ns < least_ns)
        return true;
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return false;
    g_autoptr(hd_costs) sleeps = sleeps_in(facts->paths, costs);
    g_autoptr(GArray) places = hd_costly_places(facts->paths, sleeps, HD_METRIC_TIME);
    int32_t ranks = hd_facts_ranks(facts);
    for (guint i = 0; i < places->len; i++) {
        const hd_costly_place *place = &g_array_index(places, hd_costly_place, i);
        /* With several places, it is not known which ranks slept at each. */
        g_autoptr(hd_rank_set) there =
            places->len == 1 ? hd_rank_set_of(0, ranks - 1) : hd_rank_set_new();
        g_autofree char *function = hd_function_words(facts->paths, place->path);
        hd_finding *finding =
            hd_finding_new(HD_FINDING_SLEEP, there, NULL, hd_stack_at(facts->paths, place->path));
        hd_finding_say(finding,
                       "Sleep: every %s spends much of its time asleep.\n%s sleeps for %s in all.",
                       ranks > 1 ? "rank" : "thread", function, hd_time_words(place->amount).text);
        hd_promise(facts, finding, "Not sleeping",
                   MIN(place->share * shared_ns, place->amount / (double)facts->load.workers));
        finding->cure = g_strdup_printf(
            "Remove the sleep in %s, or wait for the event that it stands for.", function);
        g_ptr_array_add(advice->findings, finding);
    }
    return true;
}

const hd_rule hd_rule_sleep = {judge};
