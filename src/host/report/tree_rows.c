#include "host/report/tree_rows.h"

#include "host/report/text/names.h"

#define DEEPEST_GUIDE 60
#define LONGEST_CHAIN_BYTES 120 /* past this, the middle of a chain is left out */
#define BRIEF_CALLERS 2
#define VISIBLE 0.0005 /* rounds to 0.1% */
#define MOSTLY 0.9

GArray *hd_report_outline(const hd_report *report, const hd_call_tree *tree, guint most_rows)
{
    /* Every chain of callers ends in the same few functions, so a list of all functions cuts them.
     */
    bool brief = !tree->node_of_path && !report->function && report->least_share > 0;
    return hd_outline(tree, (hd_outline_rules){report->least_share, report->waiting_weight,
                                               most_rows, brief ? BRIEF_CALLERS : 0});
}

GPtrArray *hd_row_guides(const GArray *rows, const hd_text *text, const char *only_child_mark)
{
    const char *branch = text->unicode ? "├ " : "|-", *corner = text->unicode ? "└ " : "`-",
               *trunk = text->unicode ? "│ " : "| ";
    int deepest = text->width ? text->width / 4 : DEEPEST_GUIDE;
    GPtrArray *guides = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) stem = g_string_new(NULL);
    g_autofree gsize *stem_length = g_new0(gsize, rows->len + 1); /* by depth */
    for (guint i = 0; i < rows->len; i++) {
        const hd_outline_row *row = &g_array_index(rows, hd_outline_row, i);
        g_string_truncate(stem, stem_length[row->depth]);
        bool only = row->first && row->last;
        const char *mark = only ? only_child_mark : row->last ? corner : branch;
        g_ptr_array_add(guides, g_strconcat(stem->str, row->depth ? mark : "", NULL));
        /* Only a fork indents, so that a long chain of calls stays on the screen. */
        if (row->depth && !only && hd_text_columns(stem->str) < deepest)
            g_string_append(stem, row->last ? "  " : trunk);
        stem_length[row->depth + 1] = stem->len;
    }
    return guides;
}

static char *chain_name(const hd_call_tree *tree, const hd_outline_row *row)
{
    GString *name =
        g_string_new(hd_site_name(tree->paths, hd_call_tree_node(tree, row->node)->site));
    bool is_cut = false;
    for (hd_id id = row->node; id != row->top;) {
        id = hd_call_tree_node(tree, id)->parent;
        bool leaves_out = name->len > LONGEST_CHAIN_BYTES && id != row->top;
        if (leaves_out && is_cut)
            continue;
        is_cut |= leaves_out;
        g_string_prepend(name, HD_PATH_SEPARATOR);
        g_string_prepend(
            name, leaves_out ? ".." : hd_site_name(tree->paths, hd_call_tree_node(tree, id)->site));
    }
    return g_string_free(name, FALSE);
}

void hd_table_row_name(hd_text_table *table, const hd_call_tree *tree, const hd_outline_row *row,
                       const char *guide)
{
    hd_text_table_take(table, chain_name(tree, row));
    hd_text_table_prefix(table, guide);
}

/* A call to code of no module, such as MPI's, is placed where it was made. */
static char *place_of(const hd_call_tree *tree, const hd_call_node *node)
{
    bool called = node->call_site && !*hd_site_function(tree->paths, node->site)->module;
    return hd_site_place(tree->paths, called ? node->call_site : node->site);
}

static const char *remark(const hd_call_tree *tree, hd_id id)
{
    const hd_call_node *node = hd_call_tree_node(tree, id);
    if (hd_is_mpi_call(tree, id))
        return "";
    for (hd_state state = HD_STATE_OVERHEAD; state < HD_STATE_COUNT; state++) {
        if ((double)node->by_state[state] >= MOSTLY * (double)node->total)
            return hd_state_label(state);
    }
    return node->recursive ? "recursive" : "";
}

void hd_print_tree(const hd_report *report, const hd_text *text, const hd_call_tree *tree,
                   guint most_rows)
{
    bool callers = !tree->node_of_path;
    const hd_column columns[] = {
        {hd_report_column(report), HD_COLUMN_NUMBER},
        {callers ? "share" : "total", HD_COLUMN_NUMBER},
        {"self", HD_COLUMN_NUMBER},
        {callers ? "function, then its callers" : "call path", HD_COLUMN_NAME},
        {"where", HD_COLUMN_PLACE},
        {NULL, HD_COLUMN_NOTE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(GArray) rows = hd_report_outline(report, tree, most_rows);
    g_autoptr(GPtrArray) guides = hd_row_guides(rows, text, callers ? "< " : "> ");
    double whole = (double)report->total;
    for (guint i = 0; i < rows->len; i++) {
        const hd_outline_row *row = &g_array_index(rows, hd_outline_row, i);
        const hd_call_node *node = hd_call_tree_node(tree, row->node);
        hd_text_table_figure(table, hd_report_amount(report, node->total));
        hd_text_table_figure(table, hd_percent((double)node->total, whole));
        hd_text_table_cell(table, "%s",
                           (double)node->self >= VISIBLE * whole
                               ? hd_percent((double)node->self, whole).text
                               : "");
        hd_table_row_name(table, tree, row, g_ptr_array_index(guides, i));
        if (callers ? !row->depth : (double)node->self >= whole / 10)
            hd_text_table_style(table, HD_STYLE_STRONG);
        hd_text_table_take(table, place_of(tree, node));
        hd_text_table_cell(table, "%s", remark(tree, row->node));
    }
    hd_text_table_print(table, text);
}

json_t *hd_json_tree(const hd_call_tree *tree, hd_unit unit)
{
    json_t *list = json_array();
    g_autofree size_t *position = g_new0(size_t, tree->nodes->len);
    uint32_t depth = 0;
    for (hd_id id = 0; (id = hd_call_tree_next(tree, id, &depth));) {
        const hd_call_node *node = hd_call_tree_node(tree, id);
        json_t *entry = hd_json_site(tree->paths, node->site);
        json_object_set_new(entry, "parent",
                            node->parent ? json_integer((json_int_t)position[node->parent])
                                         : json_null());
        hd_json_set_amount(entry, "", unit, node->total);
        if (tree->node_of_path)
            hd_json_set_amount(entry, "self_", unit, node->self);
        position[id] = json_array_size(list);
        json_array_append_new(list, entry);
    }
    return list;
}
