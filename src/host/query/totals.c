#include "host/query/totals.h"

bool *hd_outermost_nodes(const hd_call_tree *tree)
{
    bool *outermost = g_new0(bool, tree->nodes->len);
    g_autofree uint32_t *open_calls = g_new0(uint32_t, tree->key_count);
    hd_id previous = 0;
    uint32_t depth = 0;
    for (hd_id id = 0; (id = hd_call_tree_next(tree, id, &depth)); previous = id) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        for (; previous != node->parent; previous = hd_call_tree_node(tree, previous)->parent)
            open_calls[hd_call_tree_node(tree, previous)->key]--;
        outermost[id] = open_calls[node->key]++ == 0;
    }
    return outermost;
}

hd_call_node hd_call_node_alone(const hd_call_tree *tree, hd_id node)
{
    hd_call_node alone = *hd_call_tree_node(tree, node);
    for (hd_id id = alone.first_child; id; id = hd_call_tree_node(tree, id)->next_sibling) {
        const hd_call_node *child = hd_call_tree_node(tree, id);
        alone.total -= child->total;
        alone.running -= child->running;
        alone.samples -= child->samples;
        for (int state = 0; state < HD_STATE_COUNT; state++)
            alone.by_state[state] -= child->by_state[state];
    }
    return alone;
}

static int costliest_first(gconstpointer left, gconstpointer right)
{
    const hd_total *a = left, *b = right;
    if (a->self != b->self)
        return a->self > b->self ? -1 : 1;
    return (a->total < b->total) - (a->total > b->total);
}

GArray *hd_totals(const hd_call_tree *tree)
{
    GArray *totals =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_total)), tree->key_count - 1);
    g_autofree bool *outermost = hd_outermost_nodes(tree);
    g_autofree uint64_t *most_self = g_new0(uint64_t, tree->key_count);
    for (hd_id id = 1; id < tree->nodes->len; id++) {
        hd_call_node node = hd_call_node_alone(tree, id);
        hd_total *total = &g_array_index(totals, hd_total, node.key - 1);
        if (!total->key || node.self > most_self[node.key]) {
            most_self[node.key] = node.self;
            total->site = node.site;
        }
        total->key = node.key;
        total->self += node.self;
        total->self_running += node.running;
        if (outermost[id]) {
            total->total += hd_call_tree_node(tree, id)->total;
            total->running += hd_call_tree_node(tree, id)->running;
        }
    }
    g_array_sort(totals, costliest_first);
    return totals;
}
