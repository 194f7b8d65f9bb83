/* Work, overhead and caused idleness by call path, and what each proportion calls for. */
#include "core/base/classifier.h"
#include "host/blame/time_kinds.h"
#include "host/report/text/names.h"
#include "host/report/tree_rows.h"

#define MOST_ROWS 60
#define GOOD_PART 0.3

static const struct {
    const char *key, *words;
} cures[] = {
    [HD_CURE_NONE] = {NULL, ""},
    [HD_CURE_MORE_PARALLELISM] = {"add parallelism", "add parallelism here"},
    [HD_CURE_LARGER_TASKS] = {"larger tasks", "make the tasks larger"},
    [HD_CURE_OTHER_DIVISION] = {"divide differently", "divide the work another way"},
    [HD_CURE_SHORTER_LOCKING] = {"shorter locking", "hold the lock less"},
    [HD_CURE_LESS_MPI] = {"overlap MPI", "overlap it with work"},
};

static double loss_of(const hd_kinds_tree *kinds, const hd_outline_row *row)
{
    return (double)(kinds->kinds[row->node].idle_ns + kinds->kinds[row->node].overhead_ns);
}

static bool is_users(const hd_call_tree *tree, hd_id node)
{
    const hd_site *site = hd_paths_site(tree->paths, hd_call_tree_node(tree, node)->site);
    return hd_is_mpi_call(tree, node) || hd_is_users_file(hd_paths_file(tree->paths, site->file));
}

/* The user cannot edit a library, so its caller keeps the cure that they share. */
static bool leaves_cure_to(const hd_kinds_tree *kinds, hd_id node, hd_id caller)
{
    return hd_cure_for(kinds, node) == hd_cure_for(kinds, caller) &&
           is_users(kinds->tree, caller) && !is_users(kinds->tree, node);
}

/* A cure is written once, on the deepest row that holds a good part of the loss. */
static bool *rows_with_own_cure(const hd_kinds_tree *kinds, const GArray *rows)
{
    bool *own = g_new(bool, rows->len + 1);
    /* By depth: one plus the latest row at or above it that took the cure, or 0. */
    g_autofree guint *holder = g_new0(guint, rows->len + 1);
    const hd_outline_row *row = (const hd_outline_row *)rows->data;
    for (guint i = 0; i < rows->len; i++) {
        guint above = row[i].depth ? holder[row[i].depth - 1] : 0;
        own[i] =
            hd_cure_for(kinds, row[i].node) &&
            (!above || (loss_of(kinds, &row[i]) >= GOOD_PART * loss_of(kinds, &row[above - 1]) &&
                        !leaves_cure_to(kinds, row[i].node, row[above - 1].node)));
        if (own[i] && above)
            own[above - 1] = false;
        holder[row[i].depth] = own[i] ? i + 1 : above;
    }
    return own;
}

static void add_time(hd_text_table *table, uint64_t time_ns)
{
    hd_text_table_cell(table, "%s", time_ns ? hd_nanoseconds(time_ns).text : "");
}

static void print_rows(const hd_kinds_tree *kinds, const GArray *rows, const hd_text *text)
{
    static const hd_column columns[] = {
        {"work", HD_COLUMN_NUMBER},     {"overhead", HD_COLUMN_NUMBER},
        {"idleness", HD_COLUMN_NUMBER}, {"call path", HD_COLUMN_NAME},
        {"where", HD_COLUMN_PLACE},     {NULL, HD_COLUMN_NOTE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) guides = hd_row_guides(rows, text, "> ");
    g_autofree bool *own_cure = rows_with_own_cure(kinds, rows);
    for (guint i = 0; i < rows->len; i++) {
        const hd_outline_row *row = &g_array_index(rows, hd_outline_row, i);
        add_time(table, kinds->kinds[row->node].work_ns);
        add_time(table, kinds->kinds[row->node].overhead_ns);
        add_time(table, kinds->kinds[row->node].idle_ns);
        hd_table_row_name(table, kinds->tree, row, g_ptr_array_index(guides, i));
        hd_text_table_take(table, hd_site_place(kinds->tree->paths,
                                                hd_call_tree_node(kinds->tree, row->node)->site));
        hd_text_table_cell(table, "%s",
                           own_cure[i] ? cures[hd_cure_for(kinds, row->node)].words : "");
        hd_text_table_style(table, HD_STYLE_ADVICE);
    }
    hd_text_table_print(table, text);
}

static hd_kinds_tree *kinds_of(const hd_report *report, GError **error)
{
    hd_filter by_time = hd_filter_by_time(&report->filter);
    g_autoptr(hd_costs) costs = report->metric->kind == HD_METRIC_EXACT
                                    ? hd_select_costs(report->recording, &by_time, error)
                                    : hd_costs_ref(report->costs);
    return costs ? hd_kinds_tree_new(report->job->paths, costs, &by_time) : NULL;
}

static bool print_idle(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(hd_kinds_tree) kinds = kinds_of(report, error);
    if (!kinds)
        return false;
    const hd_time_kinds *all = &kinds->kinds[0];
    hd_text_line(text, HD_STYLE_STRONG, "Work %s, runtime overhead %s, idleness caused %s",
                 hd_nanoseconds(all->work_ns).text, hd_nanoseconds(all->overhead_ns).text,
                 hd_nanoseconds(all->idle_ns).text);
    g_autoptr(GArray) rows =
        hd_report_outline(report, kinds->tree, report->least_share > 0 ? MOST_ROWS : 0);
    if (!hd_call_tree_node(kinds->tree, 0)->total) {
        hd_text_line(text, HD_STYLE_PLAIN, "  Nothing was measured here.");
        return true;
    }
    print_rows(kinds, rows, text);
    hd_text_line(text, HD_STYLE_FAINT,
                 "Idleness is the time that other threads and ranks waited because of a path.");
    hd_report_footing(report, text);
    return true;
}

static bool add_idle(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(hd_kinds_tree) kinds = kinds_of(report, error);
    if (!kinds)
        return false;
    json_t *list = hd_json_tree(kinds->tree, HD_UNIT_NANOSECONDS);
    uint32_t depth = 0;
    size_t position = 0;
    for (hd_id id = 0; (id = hd_call_tree_next(kinds->tree, id, &depth));) {
        const hd_time_kinds *own = &kinds->kinds[id];
        json_t *entry = json_array_get(list, position++);
        json_object_del(entry, "seconds");
        json_object_del(entry, "self_seconds");
        json_object_update_new(entry, json_pack("{so so so ss?}", "work_seconds",
                                                hd_json_seconds(own->work_ns), "overhead_seconds",
                                                hd_json_seconds(own->overhead_ns), "idle_seconds",
                                                hd_json_seconds(own->idle_ns), "advice",
                                                cures[hd_cure_for(kinds, id)].key));
    }
    json_object_set_new(root, "idle", list);
    return true;
}

const hd_view hd_view_idle = {.name = "idle", .text = print_idle, .json = add_idle};
