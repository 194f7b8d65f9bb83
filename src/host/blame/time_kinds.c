#include "host/blame/time_kinds.h"

#include "host/blame/efficiency.h"

static hd_id without_marker(const hd_paths *paths, hd_id id)
{
    const hd_path *path = hd_paths_path(paths, id);
    hd_marker marker = hd_path_function(paths, id)->marker;
    bool marked = marker == HD_MARKER_OVERHEAD || marker == HD_MARKER_LOCK_HELD ||
                  marker == HD_MARKER_GIL_HELD;
    return marked && path->parent ? path->parent : id;
}

static hd_time_kinds kinds_of(const hd_paths *paths, hd_path_roles *roles, const hd_cost *cost)
{
    /* A sleep that keeps nobody waiting is most likely a bystander's. */
    uint64_t work_ns =
        cost->state == HD_STATE_BLOCKED ? MIN(cost->time_ns, cost->idle_ns) : cost->time_ns;
    return (hd_time_kinds){.work_ns = hd_cost_is_useful(roles, cost) ? work_ns : 0,
                           .overhead_ns = hd_cost_is_overhead(paths, cost) ? cost->time_ns : 0,
                           .idle_ns = cost->idle_ns};
}

static void add_kinds(hd_time_kinds *sum, hd_time_kinds part)
{
    sum->work_ns += part.work_ns;
    sum->overhead_ns += part.overhead_ns;
    sum->idle_ns += part.idle_ns;
}

hd_kinds_tree *hd_kinds_tree_new(const hd_paths *paths, const hd_costs *costs,
                                 const hd_filter *filter)
{
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(paths);
    g_autoptr(hd_costs) sums = hd_costs_new(HD_BASIC_METRICS);
    hd_kinds_tree *result = g_new0(hd_kinds_tree, 1);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        hd_time_kinds own = kinds_of(paths, roles, cost);
        hd_cost sum = {.path = without_marker(paths, hd_cost_path(cost, filter)),
                       .idle_ns = own.work_ns + own.overhead_ns + own.idle_ns};
        hd_costs_append(sums, &sum);
    }
    hd_call_tree *tree = result->tree =
        hd_call_tree_new(paths, sums, &(hd_filter){.metric = HD_METRIC_IDLE}, HD_TREE_READABLE);
    result->kinds = g_new0(hd_time_kinds, tree->nodes->len);
    for (guint i = 0; i < costs->len; i++)
        add_kinds(&result->kinds[tree->node_of_path[hd_cost_at(sums, i)->path]],
                  kinds_of(paths, roles, hd_cost_at(costs, i)));
    for (hd_id id = tree->nodes->len - 1; id > 0; id--)
        add_kinds(&result->kinds[hd_call_tree_node(tree, id)->parent], result->kinds[id]);
    return result;
}

void hd_kinds_tree_free(hd_kinds_tree *kinds)
{
    hd_call_tree_free(kinds->tree);
    g_free(kinds->kinds);
    g_free(kinds);
}
