/* Tasks or parallel loops are so short that the threading runtime takes much of the time. */
#include "host/advice/place_times.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"

/* Of the runtime. It is more than usual, since some scheduling is a must. */
#define LEAST_SAVING 0.2

/* The overhead that has a place, with the idleness that it caused, as `idle_ns`. Workers also have
 * some between jobs, which only `all_ns` includes. */
static hd_costs *placed_overhead(const hd_paths *paths, const hd_costs *costs, double *all_ns)
{
    hd_costs *placed = hd_costs_new(HD_BASIC_METRICS);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (!hd_cost_is_overhead(paths, cost))
            continue;
        hd_cost lost = {.path = cost->path, .idle_ns = cost->time_ns + cost->idle_ns};
        *all_ns += (double)lost.idle_ns;
        if (hd_paths_path(paths, cost->path)->parent)
            hd_costs_append(placed, &lost);
    }
    return placed;
}

/* Other threads fetch a place's tasks at the line that starts their parallel region. */
static double share_of(const hd_paths *paths, const hd_costs *placed, const hd_costly_place *place)
{
    hd_id region = hd_paths_path(paths, place->path)->parent;
    double fetching_ns = 0;
    for (guint i = 0; i < placed->len; i++) {
        const hd_cost *cost = hd_cost_at(placed, i);
        if (hd_paths_path(paths, cost->path)->parent == region && !place->through[cost->path])
            fetching_ns += (double)cost->idle_ns;
    }
    return place->share * (1 + fetching_ns / place->amount);
}

static hd_finding *finding_at(const hd_facts *facts, const hd_costs *costs,
                              const hd_costly_place *place, const hd_rank_set *ranks,
                              double saving_ns)
{
    hd_place_times times = hd_times_at(facts->paths, costs, place);
    g_autofree char *function = hd_function_words(facts->paths, place->path);
    hd_finding *finding =
        hd_finding_new(HD_FINDING_OVERHEAD, ranks, NULL, hd_stack_at(facts->paths, place->path));
    hd_finding_say(finding,
                   "Overhead: the tasks or parallel loops in %s are too short.\n"
                   "Making and scheduling work took %s there, for %s of work.",
                   function, hd_time_words(times.overhead_ns).text,
                   hd_time_words(times.useful_ns).text);
    /* Tasks that heddle's wrappers slow this much do not behave as in a bare run. */
    if (times.own_ns <= times.useful_ns / 2)
        hd_promise(facts, finding, "Larger ones", MIN(saving_ns, times.overhead_ns));
    finding->cure = g_strdup(times.uses_openmp
                                 ? "Give each 0.1 ms of work or more: use larger chunks or an "
                                   "outer loop, or keep small ones serial with `if(...)`."
                                 : "Give each 0.1 ms of work or more, with a larger grain size or "
                                   "a cut-off below which the code is serial.");
    return finding;
}

static hd_rank_set *ranks_with_overhead(const hd_facts *facts, double least_ns)
{
    hd_rank_set *ranks = hd_rank_set_new();
    const GArray *processes = facts->recording ? facts->recording->job->processes : NULL;
    for (guint i = 0; processes && i < processes->len; i++) {
        const hd_process *process = &g_array_index(processes, hd_process, i);
        if (process->rank != HD_NO_RANK && (double)process->state_ns[HD_STATE_OVERHEAD] >= least_ns)
            hd_rank_set_add(ranks, process->rank);
    }
    return ranks;
}

/* heddle's wrappers take their time with each task, and a bare run is shorter by that. */
static double own_share(const hd_facts *facts, const hd_costs *costs)
{
    double own_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (hd_path_function(facts->paths, cost->path)->marker == HD_MARKER_OWN)
            own_ns += (double)cost->time_ns;
    }
    return own_ns / (double)facts->load.workers / (double)facts->load.runtime_ns;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    double workers = (double)facts->load.workers, ranks = hd_facts_ranks(facts);
    double runtime_ns = (double)facts->account.ns[HD_TIME_RUNTIME];
    /* At worst, each team waits whenever one of its threads is in the runtime. */
    hd_saving saving = hd_saving_of_time(facts, runtime_ns * workers / MAX(ranks, 1));
    if (!hd_saving_reaches(&saving, HD_USUAL_LEAST_SAVING))
        return true;
    const hd_costs *costs = hd_facts_costs(facts, error);
    if (!costs)
        return false;
    double lost_ns = 0;
    g_autoptr(hd_costs) placed = placed_overhead(facts->paths, costs, &lost_ns);
    saving = hd_saving_of_time(facts, lost_ns);
    if (!hd_saving_is_worth_telling(&saving, LEAST_SAVING * (1 - own_share(facts, costs)), advice,
                                    HD_FINDING_OVERHEAD))
        return true;
    g_autoptr(hd_rank_set) there = ranks_with_overhead(facts, runtime_ns / ranks / 2);
    g_autoptr(GArray) places = hd_costly_places(facts->paths, placed, HD_METRIC_IDLE);
    for (guint i = 0; i < places->len; i++) {
        const hd_costly_place *place = &g_array_index(places, hd_costly_place, i);
        double ns = share_of(facts->paths, placed, place) * saving.ns;
        if (ns >= HD_USUAL_LEAST_SAVING * saving.runtime_ns)
            g_ptr_array_add(advice->findings, finding_at(facts, costs, place, there, ns));
    }
    return true;
}

const hd_rule hd_rule_overhead = {judge};
