#include "host/report/mpi_path_table.h"

#include "host/model/id_map.h"
#include "host/query/start_up.h"
#include "host/report/findings.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

/* Of a longer chain, as in deep recursion, only the first call and the last ones are named. */
#define MOST_CALLS 12

static const hd_mpi_path *row_at(const GArray *rows, guint index)
{
    return &g_array_index(rows, hd_mpi_path, index);
}

static hd_id parent_of(const hd_paths *paths, hd_id path)
{
    return hd_paths_path(paths, path)->parent;
}

GArray *hd_mpi_report_paths(const hd_report *report, GError **error)
{
    hd_filter by_time = hd_filter_by_time(&report->filter);
    g_autoptr(hd_costs) costs = report->metric->kind == HD_METRIC_SAMPLED
                                    ? hd_costs_ref(report->costs)
                                    : hd_select_costs(report->recording, &by_time, error);
    if (!costs)
        return NULL;
    GArray *rows = hd_mpi_paths(report->job->paths, costs);
    double least_ns = report->least_share * (double)hd_costs_total(costs, HD_METRIC_TIME);
    guint kept = 0;
    while (kept < rows->len && (double)row_at(rows, kept)->time_ns >= least_ns)
        kept++;
    return g_array_set_size(rows, kept);
}

bool hd_mpi_paths_share_a_site(const hd_paths *paths, const GArray *rows)
{
    g_autoptr(hd_id_map) seen = hd_id_map_new();
    for (guint i = 0; i < rows->len; i++) {
        const hd_path *call = hd_paths_path(paths, row_at(rows, i)->path);
        if (hd_id_map_add(seen, hd_paths_path(paths, call->parent)->site, call->site, i + 1) <= i)
            return true;
    }
    return false;
}

/* The longest path that the rows' callers all go on from. A parent's id is the lesser. */
static hd_id common_start(const hd_paths *paths, const GArray *rows, guint count)
{
    hd_id common = parent_of(paths, parent_of(paths, row_at(rows, 0)->path));
    for (guint i = 1; i < count; i++) {
        for (hd_id other = parent_of(paths, parent_of(paths, row_at(rows, i)->path));
             other != common;) {
            hd_id *later = other > common ? &other : &common;
            *later = parent_of(paths, *later);
        }
    }
    /* Without lines, the function in which they part is still common to all, and must show. */
    if (common && !hd_path_site(paths, common)->line)
        common = parent_of(paths, common);
    return count > 1 ? common : 0;
}

static void add_chain(hd_text_table *table, const hd_paths *paths, const bool *start_up, hd_id path,
                      hd_id common)
{
    GString *chain = g_string_new(hd_path_function(paths, path)->name);
    hd_id first = path;
    for (guint calls = 1; parent_of(paths, first) != common && !start_up[parent_of(paths, first)];
         calls++) {
        first = parent_of(paths, first);
        bool is_last = parent_of(paths, first) == common || start_up[parent_of(paths, first)];
        if (calls > MOST_CALLS && !is_last)
            continue;
        g_string_prepend(chain, HD_PATH_SEPARATOR);
        g_string_prepend(chain, calls < MOST_CALLS || is_last ? hd_path_function(paths, first)->name
                                                              : "..");
    }
    hd_text_table_take(table, g_string_free(chain, FALSE));
    hd_text_table_take(table, hd_site_place(paths, hd_paths_path(paths, first)->site));
}

void hd_mpi_print_paths(const hd_report *report, const hd_text *text, const GArray *rows,
                        guint limit)
{
    static const hd_column columns[] = {
        {"time", HD_COLUMN_NUMBER}, {"call path", HD_COLUMN_NAME}, {"starts at", HD_COLUMN_PLACE}};
    const hd_paths *paths = report->job->paths;
    guint count = MIN(limit, rows->len);
    if (!count)
        return;
    hd_id common = common_start(paths, rows, count);
    g_autofree bool *start_up = hd_start_up_paths(paths);
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < count; i++) {
        hd_text_table_figure(table, hd_nanoseconds(row_at(rows, i)->time_ns));
        add_chain(table, paths, start_up, row_at(rows, i)->path, common);
    }
    hd_text_table_print(table, text);
}

json_t *hd_json_mpi_paths(const hd_paths *paths, const GArray *rows)
{
    json_t *list = json_array();
    for (guint i = 0; i < rows->len; i++) {
        g_autoptr(GArray) stack = hd_paths_borrow_stack(paths, row_at(rows, i)->path);
        json_array_append_new(list, json_pack("{so so}", "seconds",
                                              hd_json_seconds(row_at(rows, i)->time_ns), "stack",
                                              hd_json_stack(stack)));
    }
    return list;
}
