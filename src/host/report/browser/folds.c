#include "host/report/browser/folds.h"

#include <string.h>

/* Opens what lies above `target`, lists the rows anew, and puts the cursor there. */
static void go_to(hd_folds *folds, hd_id target)
{
    const hd_call_tree *tree = folds->tree;
    for (hd_id id = target; id;)
        folds->open[id = hd_call_tree_node(tree, id)->parent] = true;
    g_array_set_size(folds->rows, 0);
    uint32_t depth = 0, hidden_below = UINT32_MAX;
    for (hd_id id = 0; (id = hd_call_tree_next(tree, id, &depth));) {
        if (depth > hidden_below)
            continue;
        hidden_below = folds->open[id] ? UINT32_MAX : depth;
        if (id == target)
            folds->cursor = folds->rows->len;
        g_array_append_vals(folds->rows, &(hd_fold_row){id, depth - 1}, 1);
    }
}

hd_folds *hd_folds_new(const hd_call_tree *tree)
{
    hd_folds *folds = g_new(hd_folds, 1);
    *folds = (hd_folds){tree, g_new0(bool, tree->nodes->len),
                        g_array_new(FALSE, FALSE, sizeof(hd_fold_row)), 0};
    go_to(folds, hd_call_tree_node(tree, 0)->first_child);
    return folds;
}

void hd_folds_free(hd_folds *folds)
{
    g_free(folds->open);
    g_array_unref(folds->rows);
    g_free(folds);
}

hd_id hd_folds_node(const hd_folds *folds)
{
    return g_array_index(folds->rows, hd_fold_row, folds->cursor).node;
}

void hd_folds_move(hd_folds *folds, int64_t rows)
{
    folds->cursor = (guint)CLAMP(folds->cursor + rows, 0, (int64_t)folds->rows->len - 1);
}

void hd_folds_toggle(hd_folds *folds)
{
    hd_id id = hd_folds_node(folds);
    folds->open[id] = !folds->open[id] && hd_call_tree_node(folds->tree, id)->first_child;
    go_to(folds, id);
}

void hd_folds_unfold(hd_folds *folds)
{
    if (folds->open[hd_folds_node(folds)])
        hd_folds_move(folds, 1);
    else
        hd_folds_toggle(folds);
}

void hd_folds_fold(hd_folds *folds)
{
    hd_id id = hd_folds_node(folds), parent = hd_call_tree_node(folds->tree, id)->parent;
    if (folds->open[id])
        hd_folds_toggle(folds);
    else if (parent)
        go_to(folds, parent);
}

void hd_folds_follow_hot_path(hd_folds *folds)
{
    hd_id id = hd_folds_node(folds);
    for (const hd_call_node *node; (node = hd_call_tree_node(folds->tree, id))->first_child;) {
        if (hd_call_tree_node(folds->tree, node->first_child)->total < node->self)
            break;
        id = node->first_child;
    }
    go_to(folds, id);
}

bool hd_folds_search(hd_folds *folds, const char *text, bool backwards)
{
    const hd_call_tree *tree = folds->tree;
    hd_id start = hd_folds_node(folds), id = start, found = 0;
    uint32_t depth = 0;
    /* One round in depth-first order: the first match is the next, and the last the previous. */
    do {
        id = hd_call_tree_next(tree, id, &depth);
        if (id && (!found || (backwards && id != start)) &&
            strcasestr(hd_site_name(tree->paths, hd_call_tree_node(tree, id)->site), text))
            found = id;
    } while (id != start);
    if (found)
        go_to(folds, found);
    return found != 0;
}
