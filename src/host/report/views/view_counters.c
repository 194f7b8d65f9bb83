/* All counters side by side, with their ratios, for each function and for each line. */
#include "host/report/counts.h"
#include "host/report/text/names.h"
#include "host/report/text/text_table.h"

typedef struct {
    hd_id site; /* a function's costliest */
    uint64_t values[];
} row;

static int costliest_first(const void *a, const void *b, void *metric)
{
    uint64_t first = (*(row *const *)a)->values[*(hd_metric_id *)metric];
    uint64_t second = (*(row *const *)b)->values[*(hd_metric_id *)metric];
    return (first < second) - (first > second);
}

/* Own costs, in the order of the report's metric. */
static GPtrArray *rows_of(const hd_report *report, const hd_counts *counts, bool by_line)
{
    const hd_paths *paths = report->job->paths;
    guint width = counts->costs->width;
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    g_autofree row **of_key = g_new0(row *, MAX(paths->sites->len, paths->functions->len));
    g_autoptr(hd_site_poll) poll = hd_site_poll_new(paths->functions->len);
    for (guint i = 0; i < counts->costs->len; i++) {
        const hd_cost *cost = hd_cost_at(counts->costs, i);
        hd_id site = hd_paths_path(paths, hd_cost_path(cost, &report->filter))->site;
        hd_id key = by_line ? site : hd_paths_site(paths, site)->function;
        if (by_line && !hd_paths_site(paths, site)->line)
            continue;
        if (!of_key[key])
            g_ptr_array_add(rows, of_key[key] = g_malloc0(sizeof(row) + width * sizeof(uint64_t)));
        if (by_line || hd_site_takes_lead(poll, key, site, cost->time_ns) || !of_key[key]->site)
            of_key[key]->site = site;
        for (hd_metric_id id = 0; id < width; id++)
            of_key[key]->values[id] += hd_cost_values(cost)[id];
    }
    hd_metric_id order =
        report->metric->kind == HD_METRIC_SAMPLED ? report->filter.metric : HD_METRIC_TIME;
    g_ptr_array_sort_with_data(rows, costliest_first, &order);
    return rows;
}

static hd_metric_id counter_at(const hd_counts *counts, guint index)
{
    return g_array_index(counts->uses, hd_counter_use, index).metric;
}

static bool is_shown(const hd_report *report, const hd_counts *counts, const uint64_t *totals,
                     const row *each)
{
    bool shown = false;
    for (guint i = 0; i < counts->uses->len; i++) {
        hd_metric_id id = counter_at(counts, i);
        shown |= each->values[id] &&
                 (double)each->values[id] >= report->least_share * (double)totals[id];
    }
    return shown;
}

static void print_table(const hd_report *report, const hd_text *text, const hd_counts *counts,
                        bool by_line)
{
    const hd_metrics *metrics = report->job->metrics;
    g_autofree hd_column *columns = g_new0(hd_column, counts->uses->len + counts->ratios->len + 3);
    guint count = 0;
    columns[count++].title = "time";
    for (guint i = 0; i < counts->uses->len; i++)
        columns[count++].title = hd_metric_at(metrics, counter_at(counts, i))->words;
    for (guint i = 0; i < counts->ratios->len; i++)
        columns[count++].title = g_array_index(counts->ratios, hd_ratio, i).heading;
    columns[count++] = (hd_column){"function", HD_COLUMN_NAME};
    columns[count++] = (hd_column){by_line ? "line" : "where", HD_COLUMN_PLACE};
    g_autoptr(hd_text_table) table = hd_text_table_new(columns, count);
    g_autoptr(GPtrArray) rows = rows_of(report, counts, by_line);
    g_autofree uint64_t *totals = hd_counts_totals(counts);
    bool any = false;
    for (guint r = 0; r < rows->len; r++) {
        const row *each = rows->pdata[r];
        if (!is_shown(report, counts, totals, each))
            continue;
        hd_text_table_figure(table, hd_nanoseconds(each->values[HD_METRIC_TIME]));
        for (guint i = 0; i < counts->uses->len; i++)
            hd_text_table_figure(table,
                                 hd_figure_of(hd_metric_at(metrics, counter_at(counts, i))->unit,
                                              each->values[counter_at(counts, i)]));
        for (guint i = 0; i < counts->ratios->len; i++) {
            const hd_ratio *ratio = &g_array_index(counts->ratios, hd_ratio, i);
            hd_text_table_figure(table, hd_ratio_figure(ratio, each->values[ratio->above],
                                                        each->values[ratio->below]));
        }
        hd_text_table_cell(table, "%s", hd_site_name(report->job->paths, each->site));
        hd_text_table_take(table, hd_site_place(report->job->paths, each->site));
        any = true;
    }
    if (!any)
        return;
    hd_text_newline(text);
    hd_text_line(text, HD_STYLE_ACCENT, "Own counts of %s", by_line ? "lines" : "functions");
    hd_text_table_print(table, text);
}

static bool read_counts(const hd_report *report, hd_counts *counts, GError **error)
{
    return hd_counts_read(report, counts, error) &&
           (counts->costs ||
            hd_fail(error, "this recording has no counters.\n"
                           "Run the job with --counters; `heddle info` lists this machine's."));
}

static bool print_counters(const hd_report *report, const hd_text *text, GError **error)
{
    g_auto(hd_counts) counts = {0};
    if (!read_counts(report, &counts, error))
        return false;
    hd_report_heading(report, text, "Counters");
    print_table(report, text, &counts, false);
    print_table(report, text, &counts, true);
    for (guint i = 0; i < counts.ratios->len; i++) {
        const hd_ratio *ratio = &g_array_index(counts.ratios, hd_ratio, i);
        hd_text_line(text, HD_STYLE_FAINT, "%s: %s.", ratio->heading, ratio->title);
    }
    hd_report_footing(report, text);
    return true;
}

static json_t *list_of(const hd_report *report, const hd_counts *counts, bool by_line)
{
    g_autoptr(GPtrArray) rows = rows_of(report, counts, by_line);
    json_t *list = json_array();
    for (guint r = 0; r < rows->len; r++) {
        const row *each = rows->pdata[r];
        json_t *entry = hd_json_site(report->job->paths, each->site), *amounts = json_object();
        for (guint i = 0; i < counts->uses->len; i++) {
            const hd_metric *metric = hd_metric_at(report->job->metrics, counter_at(counts, i));
            json_object_set_new(amounts, metric->name,
                                hd_json_amount(metric->unit, each->values[counter_at(counts, i)]));
        }
        json_object_set_new(entry, "seconds", hd_json_seconds(each->values[HD_METRIC_TIME]));
        json_object_set_new(entry, "counts", amounts);
        hd_counts_add_ratios(counts, each->values, entry);
        json_array_append_new(list, entry);
    }
    return list;
}

static bool add_counters(const hd_report *report, json_t *root, GError **error)
{
    g_auto(hd_counts) counts = {0};
    if (!read_counts(report, &counts, error))
        return false;
    json_object_set_new(root, "counted_functions", list_of(report, &counts, false));
    json_object_set_new(root, "counted_lines", list_of(report, &counts, true));
    return true;
}

const hd_view hd_view_counters = {.name = "counters", .text = print_counters, .json = add_counters};
