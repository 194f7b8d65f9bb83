/* Some calls take ever longer as the run goes on, while the rest of each step stays the same. */
#include "core/base/attributes.h"
#include "host/advice/claims.h"
#include "host/advice/places.h"
#include "host/advice/words.h"
#include "host/query/trends.h"

/* Of the runtime. Real codes drift by less, as when a lattice melts. */
#define LEAST_SAVING 0.12
#define LEAST_SAVING_NS (100 * HD_MILLISECOND)
/* A callee with this part of its caller's growth is the better place to look. */
#define MOST_OF_THE_GROWTH 0.75
/* Timelines are read from the processes' own data, so a large job is judged by some of its ranks.
 */
#define MOST_THREADS_READ 32

typedef struct {
    int32_t rank;
    GArray *threads;
    const hd_thread_profile *busiest;
    GArray *trends;
} witness;

static void clear_witness(void *entry)
{
    g_array_unref(((witness *)entry)->threads);
    g_clear_pointer(&((witness *)entry)->trends, g_array_unref);
}

/* Its time is wall time that the rank cannot do without. */
static const hd_thread_profile *busiest_of(const GArray *threads)
{
    const hd_thread_profile *busiest = NULL;
    uint64_t most_ns = 0;
    for (guint t = 0; t < threads->len; t++) {
        const hd_thread_profile *thread = &g_array_index(threads, hd_thread_profile, t);
        uint64_t work_ns = 0;
        for (guint i = 0; i < thread->costs->len; i++) {
            const hd_cost *cost = hd_cost_at(thread->costs, i);
            work_ns += cost->state == HD_STATE_WORK ? cost->cpu_ns : 0;
        }
        busiest = work_ns > most_ns ? thread : busiest;
        most_ns = MAX(most_ns, work_ns);
    }
    return busiest;
}

static bool takes_part(const hd_facts *facts, const hd_process *process)
{
    return process->rank != HD_NO_RANK && process->threads > 0 &&
           process->load.runtime_ns > facts->load.runtime_ns / 2;
}

/* Reads evenly spaced processes, and the one that worked most. */
static bool read_witnesses(const hd_facts *facts, GArray *witnesses, bool *are_all, GError **error)
{
    const GArray *processes = facts->recording->job->processes;
    const hd_process *all = (const hd_process *)processes->data, *busiest = NULL;
    uint64_t workers = 0, count = 0;
    for (guint i = 0; i < processes->len; i++) {
        if (!takes_part(facts, &all[i]))
            continue;
        workers += all[i].load.workers;
        if (!busiest || all[i].load.most_useful_ns > busiest->load.most_useful_ns)
            busiest = &all[i];
    }
    uint64_t stride = MAX((workers + MOST_THREADS_READ - 1) / MOST_THREADS_READ, 1);
    *are_all = true;
    for (guint i = 0; i < processes->len; i++) {
        if (!takes_part(facts, &all[i]))
            continue;
        if (count++ % stride != 0 && &all[i] != busiest) {
            *are_all = false;
            continue;
        }
        witness next = {all[i].rank,
                        hd_recording_threads(facts->recording, i, HD_METRIC_SAMPLED, error), NULL,
                        NULL};
        if (!next.threads)
            return false;
        next.busiest = busiest_of(next.threads);
        if (next.busiest)
            g_array_append_val(witnesses, next);
        else
            g_array_unref(next.threads);
    }
    return true;
}

static bool is_below(const hd_call_tree *tree, hd_id node, hd_id caller)
{
    while (node > caller)
        node = hd_call_tree_node(tree, node)->parent;
    return node == caller;
}

/* The deepest of the calls that hold most of the growth. Trends come callees first. */
static const hd_trend *culprit_among(const hd_call_tree *tree, const GArray *trends)
{
    const hd_trend *all = (const hd_trend *)trends->data, *largest = NULL;
    for (guint i = 0; i < trends->len; i++)
        largest = !largest || all[i].excess_ns > largest->excess_ns ? &all[i] : largest;
    for (guint i = 0; largest && i < trends->len; i++) {
        if (is_below(tree, all[i].node, largest->node) &&
            all[i].excess_ns >= MOST_OF_THE_GROWTH * largest->excess_ns)
            return &all[i];
    }
    return NULL;
}

static hd_id costliest_path(const hd_call_tree *tree, const hd_thread_profile *thread, hd_id node)
{
    const hd_cost *most = NULL;
    for (guint i = 0; i < thread->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(thread->costs, i);
        if ((!most || cost->time_ns > most->time_ns) &&
            is_below(tree, tree->node_of_path[cost->path], node))
            most = cost;
    }
    hd_id path = most ? most->path : 0;
    while (path && tree->node_of_path[path] != node)
        path = hd_paths_path(tree->paths, path)->parent;
    return path;
}

static hd_rank_set *ranks_with(const GArray *witnesses, const hd_trend *worst)
{
    hd_rank_set *ranks = hd_rank_set_new();
    for (guint i = 0; i < witnesses->len; i++) {
        const witness *one = &g_array_index(witnesses, witness, i);
        for (guint t = 0; t < one->trends->len; t++) {
            if (g_array_index(one->trends, hd_trend, t).node == worst->node)
                hd_rank_set_add(ranks, one->rank);
        }
    }
    return ranks;
}

/* A function that only passes the work on says more than the kernel that it shares with others. */
static hd_id outermost_path(const hd_call_tree *tree, hd_id path)
{
    double most_ns =
        (double)hd_call_tree_node(tree, tree->node_of_path[path])->total / HD_NEARLY_ALL;
    for (hd_id above; (above = hd_paths_path(tree->paths, path)->parent); path = above) {
        if ((double)hd_call_tree_node(tree, tree->node_of_path[above])->total > most_ns)
            break;
    }
    return path;
}

static hd_finding *describe(const hd_facts *facts, const hd_call_tree *tree, const hd_trend *trend,
                            hd_id path, const hd_rank_set *ranks, bool are_all)
{
    g_autofree char *name = hd_function_words(facts->paths, outermost_path(tree, path));
    path = hd_users_path(facts->paths, path);
    hd_finding *finding =
        hd_finding_new(HD_FINDING_SLOWDOWN, ranks, NULL, hd_stack_at(facts->paths, path));
    hd_finding_say(finding,
                   "Slowdown: %s takes ever longer as the run goes on%s.\n"
                   "It grows from %.0f%% of the work to %.0f%%.",
                   name, are_all ? "" : ", in a sample of ranks", 100 * trend->early_share,
                   100 * trend->late_share);
    hd_promise(facts, finding, "Keeping its first cost", trend->excess_ns);
    finding->cure = g_strdup_printf("Look in %s for a list, search or file that gets longer with "
                                    "each step, and bound or index it.",
                                    name);
    return finding;
}

/* Others wait for these calls mostly because they have grown. */
static bool claim_waits(const hd_facts *facts, hd_advice *advice, const hd_call_tree *tree,
                        hd_id node, GError **error)
{
    g_autofree hd_id *through = g_new0(hd_id, facts->paths->paths->len);
    for (hd_id path = 1; path < facts->paths->paths->len; path++)
        through[path] = tree->node_of_path[path] == node
                            ? path
                            : through[hd_paths_path(facts->paths, path)->parent];
    return hd_claim_at(facts, advice, through, 1, NULL, error);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    double least_ns = MAX(LEAST_SAVING * (double)facts->load.runtime_ns, LEAST_SAVING_NS);
    if (!facts->recording || (double)facts->load.runtime_ns < least_ns)
        return true;
    g_autoptr(GArray) witnesses = g_array_new(FALSE, FALSE, sizeof(witness));
    g_array_set_clear_func(witnesses, clear_witness);
    bool are_all;
    if (!read_witnesses(facts, witnesses, &are_all, error))
        return false;
    g_autoptr(hd_costs) costs = hd_costs_new(HD_BASIC_METRICS);
    for (guint i = 0; i < witnesses->len; i++) {
        const hd_costs *own = g_array_index(witnesses, witness, i).busiest->costs;
        for (guint c = 0; c < own->len; c++)
            hd_costs_append(costs, hd_cost_at(own, c));
    }
    g_autoptr(hd_call_tree) tree =
        hd_call_tree_new(facts->paths, costs, &(hd_filter){0}, HD_TREE_READABLE);
    const hd_trend *worst = NULL;
    const hd_thread_profile *thread = NULL;
    for (guint i = 0; i < witnesses->len; i++) {
        witness *one = &g_array_index(witnesses, witness, i);
        one->trends = hd_rising_trends(tree, one->busiest, LEAST_SAVING);
        const hd_trend *own = culprit_among(tree, one->trends);
        if (own && own->excess_ns >= (worst ? worst->excess_ns : least_ns)) {
            worst = own;
            thread = one->busiest;
        }
    }
    if (!worst)
        return true;
    g_autoptr(hd_rank_set) ranks = ranks_with(witnesses, worst);
    g_ptr_array_add(
        advice->findings,
        describe(facts, tree, worst, costliest_path(tree, thread, worst->node), ranks, are_all));
    return claim_waits(facts, advice, tree, worst->node, error);
}

const hd_rule hd_rule_slowdown = {judge};
