/* Work, overhead and caused idleness by call path, with the rules' advice at its places. */
#include "host/blame/time_kinds.h"
#include "host/report/findings.h"
#include "host/report/text/names.h"
#include "host/report/tree_rows.h"

#define MOST_ROWS 60

/* Other kinds of advice go by their own names. */
static const struct {
    const char *key, *words;
} labels[HD_FINDING_KIND_COUNT] = {
    [HD_FINDING_SERIAL] = {"add parallelism", "add parallelism here"},
    [HD_FINDING_OVERHEAD] = {"larger tasks", "make the tasks larger"},
    [HD_FINDING_IMBALANCE] = {"divide differently", "divide the work another way"},
    [HD_FINDING_CONTENTION] = {"shorter locking", "hold the lock less"},
    [HD_FINDING_COMMUNICATION] = {"overlap MPI", "send less, or less often"},
};

static const char *label_of(const hd_finding *finding, bool is_key)
{
    if (!finding)
        return is_key ? NULL : "";
    const char *label = is_key ? labels[finding->kind].key : labels[finding->kind].words;
    if (label && finding->cause != HD_CAUSE_SLEEP)
        return label;
    return finding->cause ? hd_cause_name(finding->cause) : hd_finding_kind_name(finding->kind);
}

/* The deepest node on the way of the stack, which may end in a call that has no node. */
static hd_id node_of(const hd_call_tree *tree, const hd_named_stack *stack)
{
    hd_id node = 0;
    for (guint i = stack->len; i-- > 0;) {
        const char *function = g_array_index(stack, hd_named_frame, i).function;
        hd_id child = hd_call_tree_node(tree, node)->first_child;
        while (child && g_strcmp0(hd_site_name(tree->paths, hd_call_tree_node(tree, child)->site),
                                  function) != 0)
            child = hd_call_tree_node(tree, child)->next_sibling;
        node = child ? child : node;
    }
    return node;
}

/* By node: the weightiest advice about it, or about a call below it if `with_callers`. */
static const hd_finding **advice_by_node(const hd_call_tree *tree, const GPtrArray *findings,
                                         bool with_callers)
{
    const hd_finding **advice = g_new0(const hd_finding *, tree->nodes->len);
    for (guint i = findings->len; i-- > 0;) {
        const hd_finding *finding = findings->pdata[i];
        for (hd_id node = hd_finding_is_advice(finding) ? node_of(tree, finding->stack) : 0; node;
             node = with_callers ? hd_call_tree_node(tree, node)->parent : 0)
            advice[node] = finding;
    }
    return advice;
}

/* A row stands for a chain of single calls, which ends at its node. */
static const hd_finding *advice_of_row(const hd_call_tree *tree, const hd_finding **advice,
                                       const hd_outline_row *row)
{
    hd_id node = row->node;
    while (!advice[node] && node != row->top)
        node = hd_call_tree_node(tree, node)->parent;
    return advice[node];
}

static void add_time(hd_text_table *table, uint64_t time_ns)
{
    hd_text_table_cell(table, "%s", time_ns ? hd_nanoseconds(time_ns).text : "");
}

static void print_rows(const hd_kinds_tree *kinds, const GArray *rows, const GPtrArray *findings,
                       const hd_text *text)
{
    static const hd_column columns[] = {
        {"work", HD_COLUMN_NUMBER},     {"overhead", HD_COLUMN_NUMBER},
        {"idleness", HD_COLUMN_NUMBER}, {"call path", HD_COLUMN_NAME},
        {"where", HD_COLUMN_PLACE},     {NULL, HD_COLUMN_NOTE}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) guides = hd_row_guides(rows, text, "> ");
    g_autofree const hd_finding **advice = advice_by_node(kinds->tree, findings, false);
    for (guint i = 0; i < rows->len; i++) {
        const hd_outline_row *row = &g_array_index(rows, hd_outline_row, i);
        add_time(table, kinds->kinds[row->node].work_ns);
        add_time(table, kinds->kinds[row->node].overhead_ns);
        add_time(table, kinds->kinds[row->node].idle_ns);
        hd_table_row_name(table, kinds->tree, row, g_ptr_array_index(guides, i));
        hd_text_table_take(table, hd_site_place(kinds->tree->paths,
                                                hd_call_tree_node(kinds->tree, row->node)->site));
        hd_text_table_cell(table, "%s", label_of(advice_of_row(kinds->tree, advice, row), false));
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
    const GPtrArray *findings = hd_report_findings(report, error);
    g_autoptr(hd_kinds_tree) kinds = findings ? kinds_of(report, error) : NULL;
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
    print_rows(kinds, rows, findings, text);
    hd_text_line(text, HD_STYLE_FAINT,
                 "Idleness is the time that other threads and ranks waited because of a path.");
    hd_report_footing(report, text);
    for (guint i = 0; i < findings->len; i++) {
        if (!hd_finding_is_advice(findings->pdata[i]))
            continue;
        hd_text_newline(text);
        hd_print_finding_briefly(text, findings->pdata[i]);
    }
    return true;
}

static bool add_idle(const hd_report *report, json_t *root, GError **error)
{
    const GPtrArray *findings = hd_report_findings(report, error);
    g_autoptr(hd_kinds_tree) kinds = findings ? kinds_of(report, error) : NULL;
    if (!kinds)
        return false;
    json_t *list = hd_json_tree(kinds->tree, HD_UNIT_NANOSECONDS);
    g_autofree const hd_finding **advice = advice_by_node(kinds->tree, findings, true);
    uint32_t depth = 0;
    size_t position = 0;
    for (hd_id id = 0; (id = hd_call_tree_next(kinds->tree, id, &depth));) {
        const hd_time_kinds *own = &kinds->kinds[id];
        json_t *entry = json_array_get(list, position++);
        json_object_del(entry, "seconds");
        json_object_del(entry, "self_seconds");
        json_object_update_new(
            entry, json_pack("{so so so ss?}", "work_seconds", hd_json_seconds(own->work_ns),
                             "overhead_seconds", hd_json_seconds(own->overhead_ns), "idle_seconds",
                             hd_json_seconds(own->idle_ns), "advice", label_of(advice[id], true)));
    }
    json_object_set_new(root, "idle", list);
    return true;
}

const hd_view hd_view_idle = {.name = "idle", .text = print_idle, .json = add_idle};
