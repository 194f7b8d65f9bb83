#include "host/report/each_step.h"
#include "host/report/spread_rows.h"
#include "host/report/text/names.h"
#include "host/report/tree_rows.h"

#define MOST_PATH_ROWS 40
#define MOST_LISTED_RANKS 64

static void print_paths(const hd_report *report, const hd_text *text, const GArray *rows,
                        const GArray *spreads)
{
    static const hd_column columns[] = {HD_SPREAD_COLUMNS, {"call path", HD_COLUMN_NAME}};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    g_autoptr(GPtrArray) guides = hd_row_guides(rows, text, "> ");
    for (guint i = 0; i < rows->len; i++) {
        hd_table_spread(table, &g_array_index(spreads, hd_spread, i), report->metric->unit);
        hd_table_row_name(table, report->tree, &g_array_index(rows, hd_outline_row, i),
                          g_ptr_array_index(guides, i));
    }
    hd_text_table_print(table, text);
}

/* An exact metric has no states, so all of it is under the first. */
static void print_each_rank(const hd_report *report, const hd_text *text, const GArray *ranks)
{
    bool is_exact = report->metric->kind == HD_METRIC_EXACT;
    hd_state states = is_exact ? 1 : HD_STATE_COUNT;
    hd_column columns[3 + HD_STATE_COUNT] = {{"rank", HD_COLUMN_NUMBER},
                                             {"threads", HD_COLUMN_NUMBER}};
    for (hd_state state = 0; state < states; state++)
        columns[2 + state] =
            (hd_column){is_exact ? report->metric->name : hd_state_label(state), HD_COLUMN_NUMBER};
    columns[2 + states] = (hd_column){"host", HD_COLUMN_TEXT};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, 3 + states);
    for (guint i = 0; i < MIN(ranks->len, MOST_LISTED_RANKS); i++) {
        const hd_rank_states *rank = &g_array_index(ranks, hd_rank_states, i);
        hd_text_table_cell(table, "%d", rank->rank);
        hd_text_table_figure(table, hd_count(rank->threads));
        for (hd_state state = 0; state < states; state++)
            hd_text_table_cell(
                table, "%s",
                rank->by_state[state] ? hd_report_amount(report, rank->by_state[state]).text : "");
        hd_text_table_cell(table, "%s", rank->host);
    }
    hd_text_table_print(table, text);
    if (ranks->len > MOST_LISTED_RANKS)
        hd_text_line(text, HD_STYLE_FAINT, "  and %s; choose some with --ranks, or use --json.",
                     hd_count_of(ranks->len - MOST_LISTED_RANKS, "more rank").text);
}

static bool print_ranks(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(GArray) ranks = hd_states_by_rank(report->recording, &report->filter, error);
    g_autoptr(GArray) rows = hd_report_outline(report, report->tree, MOST_PATH_ROWS);
    g_autoptr(GArray) spreads =
        ranks ? hd_row_spreads(report->recording, &report->filter, report->tree, rows, error)
              : NULL;
    if (!spreads)
        return false;
    if (!hd_report_heading(report, text, "Spread over ranks"))
        return true;
    if (report->metric->kind == HD_METRIC_SAMPLED) {
        hd_print_state_spreads(text, ranks, report->metric->unit, 0);
        hd_text_newline(text);
    }
    print_paths(report, text, rows, spreads);
    hd_text_newline(text);
    print_each_rank(report, text, ranks);
    return true;
}

static json_t *paths_json(const hd_report *report, const GArray *rows, const GArray *spreads)
{
    const hd_call_tree *tree = report->tree;
    json_t *list = json_array();
    g_autofree guint *latest = g_new0(guint, rows->len + 1); /* by depth */
    for (guint i = 0; i < rows->len; i++) {
        const hd_outline_row *row = &g_array_index(rows, hd_outline_row, i);
        json_t *entry = hd_json_site(tree->paths, hd_call_tree_node(tree, row->node)->site);
        json_object_set_new(entry, "parent",
                            row->depth ? json_integer(latest[row->depth - 1]) : json_null());
        json_object_update_new(
            entry, hd_json_spread(&g_array_index(spreads, hd_spread, i), report->metric->unit));
        json_array_append_new(list, entry);
        latest[row->depth] = i;
    }
    return list;
}

static json_t *states_json(const hd_rank_states *rank, hd_unit unit)
{
    json_t *amounts = json_object();
    for (hd_state state = 0; state < HD_STATE_COUNT; state++)
        json_object_set_new(amounts, hd_state_key(state),
                            hd_json_amount(unit, rank->by_state[state]));
    return amounts;
}

static json_t *each_rank_json(const hd_report *report, const GArray *ranks)
{
    json_t *list = json_array();
    for (guint i = 0; i < ranks->len; i++) {
        const hd_rank_states *rank = &g_array_index(ranks, hd_rank_states, i);
        json_t *cost = report->metric->kind == HD_METRIC_EXACT
                           ? hd_json_amount(report->metric->unit, rank->by_state[HD_STATE_WORK])
                           : states_json(rank, report->metric->unit);
        json_array_append_new(list, json_pack("{si so sI so}", "rank", rank->rank, "host",
                                              hd_json_text(rank->host), "threads",
                                              (json_int_t)rank->threads,
                                              hd_unit_key(report->metric->unit), cost));
    }
    return list;
}

static bool add_spread(const hd_report *report, json_t *root, GError **error)
{
    g_autoptr(GArray) ranks = hd_states_by_rank(report->recording, &report->filter, error);
    g_autoptr(GArray) rows = hd_report_outline(report, report->tree, 0);
    g_autoptr(GArray) spreads =
        ranks ? hd_row_spreads(report->recording, &report->filter, report->tree, rows, error)
              : NULL;
    if (!spreads)
        return false;
    json_t *states = json_object();
    for (hd_state state = 0; state < HD_STATE_COUNT && report->metric->kind == HD_METRIC_SAMPLED;
         state++) {
        hd_spread spread = hd_state_spread(ranks, state);
        json_object_set_new(states, hd_state_key(state),
                            hd_json_spread(&spread, report->metric->unit));
    }
    json_object_set_new(root, "spread",
                        json_pack("{so so so}", "states", states, "paths",
                                  paths_json(report, rows, spreads), "ranks",
                                  each_rank_json(report, ranks)));
    return true;
}

static bool print_steps(const hd_report *report, const hd_text *text, GError **error)
{
    return hd_print_each_step(report, text, print_ranks, error);
}

static bool add_steps(const hd_report *report, json_t *root, GError **error)
{
    return hd_add_each_step(report, root, "spread", add_spread, error);
}

const hd_view hd_view_ranks = {.name = "ranks", .text = print_steps, .json = add_steps};
