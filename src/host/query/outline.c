#include "host/query/outline.h"

#include "core/base/classifier.h"

#define SHARE_STEP 1.1
/* Past this many rows without a fork, as in deep recursion, calls are joined in any outline. */
#define LONGEST_UNFORKED 64

typedef struct {
    const hd_call_tree *tree;
    hd_outline_rules rules;
    const bool *closed; /* by node; NULL for none */
} chooser;

double hd_waiting_weight(const hd_call_tree *tree, uint64_t one_thread_each_ns)
{
    const hd_call_node *root = hd_call_tree_node(tree, 0);
    uint64_t waiting = root->total - root->running;
    uint64_t allowed = MAX(root->running, one_thread_each_ns);
    return waiting > allowed && allowed ? (double)allowed / (double)waiting : 1;
}

static double weight_of(const chooser *choose, hd_id id)
{
    const hd_call_node *node = hd_call_tree_node(choose->tree, id);
    return hd_weight(node->total, node->running, choose->rules.waiting_weight);
}

static bool is_shown(const chooser *choose, hd_id id)
{
    double share = choose->rules.least_share;
    return weight_of(choose, id) >= share * weight_of(choose, 0) ||
           (!choose->rules.most_rows &&
            (double)hd_call_tree_node(choose->tree, id)->total >=
                share * (double)hd_call_tree_node(choose->tree, 0)->total);
}

static int heaviest_first(gconstpointer left, gconstpointer right, gpointer choose)
{
    double a = weight_of(choose, *(const hd_id *)left),
           b = weight_of(choose, *(const hd_id *)right);
    return (a < b) - (a > b);
}

static void find_shown_children(chooser *choose, hd_id parent, GArray *children)
{
    g_array_set_size(children, 0);
    if (choose->closed && choose->closed[parent])
        return;
    for (hd_id id = hd_call_tree_node(choose->tree, parent)->first_child; id;
         id = hd_call_tree_node(choose->tree, id)->next_sibling) {
        if (is_shown(choose, id))
            g_array_append_val(children, id);
    }
    g_array_sort_with_data(children, heaviest_first, choose);
}

/* Follows an only child for as long as no share worth a row is lost on the way. */
static hd_id end_of_row(chooser *choose, hd_id top, bool join, GArray *children)
{
    double least = weight_of(choose, top) - choose->rules.least_share * weight_of(choose, 0);
    for (hd_id node = top;; node = g_array_index(children, hd_id, 0)) {
        find_shown_children(choose, node, children);
        if (!join || children->len != 1 ||
            weight_of(choose, g_array_index(children, hd_id, 0)) <= least)
            return node;
    }
}

static void push_rows(GArray *pending, const GArray *children, guint depth)
{
    for (guint i = children->len; i-- > 0;) {
        hd_outline_row row = {g_array_index(children, hd_id, i), 0, depth, i == 0,
                              i == children->len - 1};
        g_array_append_val(pending, row);
    }
}

static void choose_rows(chooser *choose, GArray *rows)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(hd_outline_row));
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(hd_id));
    g_array_set_size(rows, 0);
    find_shown_children(choose, 0, children);
    push_rows(pending, children, 0);
    guint unforked = 0;
    while (pending->len) {
        hd_outline_row row = g_array_index(pending, hd_outline_row, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        unforked = row.depth && row.first && row.last ? unforked + 1 : 0;
        bool join = choose->rules.most_rows || unforked > LONGEST_UNFORKED;
        row.node = end_of_row(choose, row.top, join, children);
        g_array_append_val(rows, row);
        if (children->len != 1 || !choose->rules.most_unforked ||
            unforked < choose->rules.most_unforked)
            push_rows(pending, children, row.depth + 1);
    }
}

static const char *file_of(const hd_call_tree *tree, hd_id node)
{
    return hd_paths_file(tree->paths,
                         hd_paths_site(tree->paths, hd_call_tree_node(tree, node)->site)->file);
}

/* MPI calls, and the user's calls into system code that never calls them back. */
static bool *library_calls(const hd_call_tree *tree)
{
    bool *closed = g_new0(bool, tree->nodes->len);
    g_autofree bool *reaches_user = g_new0(bool, tree->nodes->len);
    for (hd_id id = tree->nodes->len - 1; id > 0; id--) {
        hd_id parent = hd_call_tree_node(tree, id)->parent;
        reaches_user[id] |= hd_is_users_file(file_of(tree, id));
        reaches_user[parent] |= reaches_user[id];
        closed[id] = hd_is_mpi_call(tree, id) || (file_of(tree, id) && !reaches_user[id] &&
                                                  hd_is_users_file(file_of(tree, parent)));
    }
    return closed;
}

GArray *hd_outline(const hd_call_tree *tree, hd_outline_rules rules)
{
    g_autofree bool *closed = rules.most_rows ? library_calls(tree) : NULL;
    chooser choose = {tree, rules, closed};
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(hd_outline_row));
    choose_rows(&choose, rows);
    while (rules.most_rows && rows->len > rules.most_rows) {
        choose.rules.least_share = MAX(choose.rules.least_share * SHARE_STEP, 0.001);
        choose_rows(&choose, rows);
    }
    return rows;
}
