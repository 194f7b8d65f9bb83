#include "host/query/call_tree.h"

#include "host/model/id_map.h"
#include "host/query/start_up.h"

#include <stdlib.h>

typedef struct {
    hd_call_tree *tree;
    hd_tree_shape shape;
    hd_id_map *keys, *children;
    hd_id *key_of_site;
    uint64_t *self, *total; /* by path */
} builder;

static hd_id key_of(builder *build, hd_id id)
{
    if (build->key_of_site[id])
        return build->key_of_site[id];
    const hd_site *site = hd_paths_site(build->tree->paths, id);
    uint64_t first = build->shape & HD_TREE_BY_SITE ? id : site->function, second = 0;
    if (build->shape & HD_TREE_BY_NAME)
        first = (uintptr_t)hd_site_name(build->tree->paths, id); /* names are interned */
    if (build->shape & HD_TREE_BY_LINE && site->file && site->line) {
        first = site->file;
        second = site->line;
    }
    hd_id key = hd_id_map_add(build->keys, first, second, build->tree->key_count);
    build->tree->key_count += key == build->tree->key_count;
    return build->key_of_site[id] = key;
}

static hd_id child_of(builder *build, hd_id parent, hd_id site)
{
    GArray *nodes = build->tree->nodes;
    hd_id key = key_of(build, site);
    if (build->shape & HD_TREE_FOLD_RECURSION &&
        hd_call_tree_node(build->tree, parent)->key == key) {
        hd_call_tree_node(build->tree, parent)->recursive = true;
        return parent;
    }
    hd_id child = hd_id_map_add(build->children, parent, key, nodes->len);
    if (child == nodes->len)
        g_array_append_vals(nodes, &(hd_call_node){.parent = parent, .key = key, .site = site}, 1);
    return child;
}

static void add_nodes(builder *build)
{
    hd_call_tree *tree = build->tree;
    guint count = tree->paths->paths->len;
    g_autofree bool *hidden =
        build->shape & HD_TREE_NO_START_UP ? hd_start_up_paths(tree->paths) : g_new0(bool, count);
    g_autofree hd_id *parent_for_callees = g_new0(hd_id, count);
    if (build->self[0])
        tree->node_of_path[0] = child_of(build, 0, 0);
    for (hd_id id = 1; id < count; id++) {
        const hd_path *path = hd_paths_path(tree->paths, id);
        hd_id parent = parent_for_callees[path->parent];
        /* A hidden frame still shows for the time spent in itself. */
        if (hidden[id] ? build->self[id] : build->total[id])
            tree->node_of_path[id] = child_of(build, parent, path->site);
        parent_for_callees[id] = hidden[id] ? parent : tree->node_of_path[id];
    }
}

struct hd_site_poll {
    hd_id_map *positions;
    GArray *votes;
    uint64_t *most;
};

hd_site_poll *hd_site_poll_new(size_t races)
{
    hd_site_poll *poll = g_new(hd_site_poll, 1);
    *poll = (hd_site_poll){hd_id_map_new(), g_array_new(FALSE, TRUE, sizeof(uint64_t)),
                           g_new0(uint64_t, races)};
    return poll;
}

void hd_site_poll_free(hd_site_poll *poll)
{
    hd_id_map_free(poll->positions);
    g_array_unref(poll->votes);
    g_free(poll->most);
    g_free(poll);
}

bool hd_site_takes_lead(hd_site_poll *poll, hd_id race, hd_id site, uint64_t votes)
{
    hd_id position = hd_id_map_add(poll->positions, race, site, poll->votes->len + 1);
    g_array_set_size(poll->votes, MAX(position, poll->votes->len));
    uint64_t sum = g_array_index(poll->votes, uint64_t, position - 1) += votes;
    if (sum <= poll->most[race])
        return false;
    poll->most[race] = sum;
    return true;
}

/* A region has no line, so a call inside one is made by the code around it. */
static hd_id calling_site(const hd_paths *paths, hd_id path)
{
    while (hd_site_function(paths, hd_paths_path(paths, path)->site)->kind == HD_FRAME_REGION)
        path = hd_paths_path(paths, path)->parent;
    return hd_paths_path(paths, path)->site;
}

static void choose_sites(const builder *build)
{
    const hd_call_tree *tree = build->tree;
    g_autoptr(hd_site_poll) poll = hd_site_poll_new(2 * (size_t)tree->nodes->len);
    for (hd_id id = 1; id < tree->paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(tree->paths, id);
        hd_id own = tree->node_of_path[id], above = tree->node_of_path[path->parent];
        if (!own)
            continue;
        hd_call_node *node = hd_call_tree_node(tree, own);
        uint64_t weight = node->recursive ? build->self[id] : build->total[id];
        if (hd_site_takes_lead(poll, 2 * own, path->site, weight))
            node->site = path->site;
        hd_id call_site = calling_site(tree->paths, path->parent);
        if (above && above == node->parent &&
            hd_site_takes_lead(poll, 2 * own + 1, call_site, build->total[id]))
            node->call_site = call_site;
    }
}

static void add_costs(hd_call_tree *tree, const hd_costs *costs, const hd_filter *filter)
{
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        uint64_t value = hd_cost_value(cost, filter);
        if (!value)
            continue;
        hd_call_node *node =
            hd_call_tree_node(tree, tree->node_of_path[hd_cost_path(cost, filter)]);
        node->self += value;
        node->total += value;
        node->running += filter->metric == HD_METRIC_TIME ? MIN(cost->cpu_ns, value) : value;
        node->samples += cost->samples;
        node->by_state[cost->state] += value;
    }
    for (hd_id id = tree->nodes->len - 1; id > 0; id--) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        hd_call_node_add(hd_call_tree_node(tree, node->parent), node);
    }
}

void hd_call_node_add(hd_call_node *sum, const hd_call_node *part)
{
    sum->total += part->total;
    sum->running += part->running;
    sum->samples += part->samples;
    for (int state = 0; state < HD_STATE_COUNT; state++)
        sum->by_state[state] += part->by_state[state];
}

hd_call_tree *hd_call_tree_new(const hd_paths *paths, const hd_costs *costs,
                               const hd_filter *filter, hd_tree_shape shape)
{
    guint count = paths->paths->len;
    uint64_t *self = g_new0(uint64_t, count);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        self[hd_cost_path(cost, filter)] += hd_cost_value(cost, filter);
    }
    g_autofree uint64_t *total = g_memdup2(self, count * sizeof *self);
    for (hd_id id = count - 1; id > 0; id--)
        total[hd_paths_path(paths, id)->parent] += total[id];

    hd_call_tree *tree = g_new(hd_call_tree, 1);
    *tree =
        (hd_call_tree){paths, g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_call_node)), 1),
                       1, g_new0(hd_id, count), self};
    g_autoptr(hd_id_map) keys = hd_id_map_new();
    g_autoptr(hd_id_map) children = hd_id_map_new();
    g_autofree hd_id *key_of_site = g_new0(hd_id, paths->sites->len);
    builder build = {tree, shape, keys, children, key_of_site, self, total};
    add_nodes(&build);
    choose_sites(&build);
    add_costs(tree, costs, filter);
    hd_call_tree_link(tree);
    return tree;
}

void hd_call_tree_free(hd_call_tree *tree)
{
    g_array_unref(tree->nodes);
    g_free(tree->node_of_path);
    g_free(tree->self_of_path);
    g_free(tree);
}

typedef struct {
    uint64_t total;
    hd_id node;
} ranked_node;

static int cheapest_first(const void *left, const void *right)
{
    const ranked_node *a = left, *b = right;
    if (a->total != b->total)
        return a->total < b->total ? -1 : 1;
    return a->node > b->node ? -1 : 1;
}

void hd_call_tree_link(hd_call_tree *tree)
{
    g_autofree ranked_node *ranked = g_new(ranked_node, tree->nodes->len);
    for (hd_id id = 0; id < tree->nodes->len; id++)
        ranked[id] = (ranked_node){hd_call_tree_node(tree, id)->total, id};
    qsort(ranked + 1, tree->nodes->len - 1, sizeof *ranked, cheapest_first);
    for (guint i = 1; i < tree->nodes->len; i++) {
        hd_call_node *node = hd_call_tree_node(tree, ranked[i].node);
        hd_call_node *parent = hd_call_tree_node(tree, node->parent);
        node->next_sibling = parent->first_child;
        parent->first_child = ranked[i].node;
    }
}

hd_id hd_call_tree_next(const hd_call_tree *tree, hd_id node, uint32_t *depth)
{
    if (hd_call_tree_node(tree, node)->first_child) {
        ++*depth;
        return hd_call_tree_node(tree, node)->first_child;
    }
    for (; node && !hd_call_tree_node(tree, node)->next_sibling; --*depth)
        node = hd_call_tree_node(tree, node)->parent;
    return hd_call_tree_node(tree, node)->next_sibling;
}

bool hd_is_mpi_call(const hd_call_tree *tree, hd_id id)
{
    return hd_site_function(tree->paths, hd_call_tree_node(tree, id)->site)->kind == HD_FRAME_MPI;
}
