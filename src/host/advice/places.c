#include "host/advice/places.h"

#include "core/base/classifier.h"
#include "host/query/call_tree.h"
#include "host/query/start_up.h"

#define LARGE_SHARE 0.3

static bool is_users_site(const hd_paths *paths, hd_id site)
{
    return hd_is_users_file(hd_paths_file(paths, hd_paths_site(paths, site)->file));
}

/* How well a node would tell the user where to look. */
static int worth_of(const hd_call_tree *tree, hd_id id)
{
    hd_id site = hd_call_tree_node(tree, id)->site;
    if (hd_is_mpi_call(tree, id) || is_users_site(tree->paths, site))
        return 3;
    return hd_site_function(tree->paths, site)->kind == HD_FRAME_MARKER ? 1 : 2;
}

/* The deepest of the large nodes, short of the library code and markers below the user's own. */
static bool *choose_nodes(const hd_call_tree *tree)
{
    double large = LARGE_SHARE * (double)hd_call_tree_node(tree, 0)->total;
    g_autofree hd_id *best = g_new0(hd_id, tree->nodes->len); /* at or above each large node */
    bool *chosen = g_new0(bool, tree->nodes->len);
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        if ((double)node->total < large && id != hd_call_tree_node(tree, 0)->first_child)
            continue;
        hd_id above = best[node->parent];
        best[id] = above && worth_of(tree, above) > worth_of(tree, id) ? above : id;
        chosen[above] &= best[id] == above;
        chosen[id] = best[id] == id;
    }
    return chosen;
}

static hd_id costliest_path(const hd_call_tree *tree, hd_id node)
{
    guint count = tree->paths->paths->len;
    g_autofree uint64_t *totals = g_memdup2(tree->self_of_path, count * sizeof *totals);
    hd_id best = 0;
    for (hd_id id = count - 1; id > 0; id--) {
        totals[hd_paths_path(tree->paths, id)->parent] += totals[id];
        if (tree->node_of_path[id] == node && (!best || totals[id] > totals[best]))
            best = id;
    }
    return best;
}

static hd_id *paths_through(const hd_call_tree *tree, hd_id node)
{
    hd_id *through = g_new0(hd_id, tree->paths->paths->len);
    for (hd_id path = 1; path < tree->paths->paths->len; path++) {
        hd_id above = through[hd_paths_path(tree->paths, path)->parent];
        through[path] = above || tree->node_of_path[path] != node ? above : path;
    }
    return through;
}

static void clear_place(gpointer place)
{
    g_free(((hd_costly_place *)place)->through);
}

static int largest_first(gconstpointer a, gconstpointer b)
{
    const hd_costly_place *first = a, *second = b;
    return (first->amount < second->amount) - (first->amount > second->amount);
}

GArray *hd_costly_places(const hd_paths *paths, const hd_costs *costs, hd_metric_id metric)
{
    g_autoptr(hd_call_tree) tree =
        hd_call_tree_new(paths, costs, &(hd_filter){.metric = metric}, HD_TREE_READABLE);
    g_autofree bool *chosen = choose_nodes(tree);
    GArray *places = g_array_new(FALSE, FALSE, sizeof(hd_costly_place));
    g_array_set_clear_func(places, clear_place);
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        if (!chosen[id])
            continue;
        double amount = (double)hd_call_tree_node(tree, id)->total;
        hd_costly_place place = {costliest_path(tree, id), amount,
                                 amount / (double)hd_call_tree_node(tree, 0)->total,
                                 paths_through(tree, id)};
        g_array_append_val(places, place);
    }
    g_array_sort(places, largest_first);
    return places;
}

double hd_amount_at(const hd_costs *costs, hd_metric_id metric, const hd_id *chosen)
{
    double amount = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        amount += chosen[cost->path] ? (double)hd_cost_values(cost)[metric] : 0;
    }
    return amount;
}

hd_id hd_users_path(const hd_paths *paths, hd_id path)
{
    hd_id own = path;
    while (own && !is_users_site(paths, hd_paths_path(paths, own)->site))
        own = hd_paths_path(paths, own)->parent;
    return own ? own : path;
}

hd_named_stack *hd_stack_at(const hd_paths *paths, hd_id path)
{
    g_autofree bool *start_up = hd_start_up_paths(paths);
    hd_named_stack *stack = hd_named_stack_new();
    for (; path; path = hd_paths_path(paths, path)->parent) {
        const hd_site *site = hd_path_site(paths, path);
        const hd_function *function = hd_paths_function(paths, site->function);
        if (!start_up[path] || !stack->len)
            hd_named_stack_add(stack, function->kind, function->name,
                               hd_paths_file(paths, site->file), site->line);
    }
    return stack;
}
