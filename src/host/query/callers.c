#include "host/query/callers.h"

#include "host/model/id_map.h"
#include "host/query/totals.h"

#include <string.h>

typedef struct {
    const hd_call_tree *source;
    hd_call_tree *callers;
    hd_id_map *children;
} inverter;

static inverter begin(const hd_call_tree *source)
{
    hd_call_tree *callers = g_new(hd_call_tree, 1);
    *callers =
        (hd_call_tree){.paths = source->paths,
                       .nodes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_call_node)), 1),
                       .key_count = source->key_count};
    return (inverter){source, callers, hd_id_map_new()};
}

/* For each path, the one in which its node's parent makes the call, past any folded recursion. */
static hd_id *calling_paths(const hd_call_tree *tree)
{
    hd_id *calling = g_new0(hd_id, tree->paths->paths->len);
    for (hd_id id = 1; id < tree->paths->paths->len; id++) {
        hd_id parent = hd_paths_path(tree->paths, id)->parent;
        hd_id caller = hd_call_tree_node(tree, tree->node_of_path[id])->parent;
        calling[id] = tree->node_of_path[parent] == caller ? parent : calling[parent];
    }
    return calling;
}

/* A node of the source sums all lines of its function, whatever they lead to. So each caller's line
 * is chosen from the paths themselves, by the cost that `charged` has for each. */
static void choose_sites(const inverter *invert, const uint64_t *charged)
{
    const hd_call_tree *source = invert->source;
    g_autofree hd_id *calling = calling_paths(source);
    g_autoptr(hd_site_poll) poll = hd_site_poll_new(invert->callers->nodes->len);
    for (hd_id start = 1; start < source->paths->paths->len; start++) {
        hd_id own = 0;
        for (hd_id path = charged[start] ? start : 0; path; path = calling[path]) {
            hd_id key = hd_call_tree_node(source, source->node_of_path[path])->key;
            if (!(own = hd_id_map_find(invert->children, own, key)))
                break;
            hd_id site = hd_paths_path(source->paths, path)->site;
            if (hd_site_takes_lead(poll, own, site, charged[start]))
                hd_call_tree_node(invert->callers, own)->site = site;
        }
    }
}

static hd_call_tree *finish(inverter *invert, const uint64_t *charged)
{
    choose_sites(invert, charged);
    hd_id_map_free(invert->children);
    hd_call_tree_link(invert->callers);
    return invert->callers;
}

/* Charges `part` to the chain of callers that starts at `id`. */
static void add_chain(inverter *invert, hd_id id, const hd_call_node *part)
{
    GArray *nodes = invert->callers->nodes;
    hd_id above = 0;
    hd_call_node_add(hd_call_tree_node(invert->callers, 0), part);
    for (int depth = 0; id && depth < HD_CALLERS_DEPTH; depth++) {
        const hd_call_node *source = hd_call_tree_node(invert->source, id);
        hd_id own = hd_id_map_add(invert->children, above, source->key, nodes->len);
        if (own == nodes->len)
            g_array_append_vals(
                nodes, &(hd_call_node){.parent = above, .key = source->key, .site = source->site},
                1);
        hd_call_node *node = hd_call_tree_node(invert->callers, own);
        hd_call_node_add(node, part);
        node->recursive |= source->recursive;
        above = own;
        id = source->parent;
    }
}

hd_call_tree *hd_callers_of_all(const hd_call_tree *tree, uint64_t least)
{
    g_autofree uint64_t *self = g_new0(uint64_t, tree->key_count);
    for (hd_id id = 1; id < tree->nodes->len; id++)
        self[hd_call_tree_node(tree, id)->key] += hd_call_tree_node(tree, id)->self;
    inverter invert = begin(tree);
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        hd_call_node alone = hd_call_node_alone(tree, id);
        if (alone.self && self[alone.key] >= least)
            add_chain(&invert, id, &alone);
        else
            hd_call_node_add(hd_call_tree_node(invert.callers, 0), &alone);
    }
    return finish(&invert, tree->self_of_path);
}

/* For each path of an outermost node, its cost less that of recursion folded into the node. */
static uint64_t *cost_of_each_line(const hd_call_tree *tree, const bool *outermost)
{
    guint count = tree->paths->paths->len;
    uint64_t *cost = g_memdup2(tree->self_of_path, count * sizeof *cost);
    g_autofree uint64_t *total = g_memdup2(cost, count * sizeof *cost);
    for (hd_id id = count - 1; id > 0; id--) {
        hd_id parent = hd_paths_path(tree->paths, id)->parent, node = tree->node_of_path[id];
        total[parent] += total[id];
        if (node != tree->node_of_path[parent])
            cost[parent] += total[id];
        if (!outermost[node])
            cost[id] = 0;
    }
    return cost;
}

hd_call_tree *hd_callers_of(const hd_call_tree *tree, const char *name)
{
    g_autofree bool *matches = hd_matching_keys(tree, name);
    g_autofree bool *outermost = hd_outermost_nodes(tree);
    inverter invert = begin(tree);
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        if (outermost[id] && matches[hd_call_tree_node(tree, id)->key])
            add_chain(&invert, id, hd_call_tree_node(tree, id));
    }
    g_autofree uint64_t *charged = cost_of_each_line(tree, outermost);
    return finish(&invert, charged);
}

bool *hd_matching_keys(const hd_call_tree *tree, const char *name)
{
    g_autofree bool *exact = g_new0(bool, tree->key_count);
    g_autofree bool *partial = g_new0(bool, tree->key_count);
    bool any_exact = false;
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        const char *function = hd_site_name(tree->paths, node->site);
        any_exact |= exact[node->key] |= strcmp(function, name) == 0;
        partial[node->key] |= strcasestr(function, name) != NULL;
    }
    return any_exact ? g_steal_pointer(&exact) : g_steal_pointer(&partial);
}
