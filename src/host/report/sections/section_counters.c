/* The counters' totals, and what follows from them. */
#include "host/report/counts.h"

static bool print_counters(const hd_report *report, const hd_text *text, GError **error)
{
    g_auto(hd_counts) counts = {0};
    if (!hd_counts_read(report, &counts, error))
        return false;
    if (!counts.costs)
        return true;
    g_autofree uint64_t *totals = hd_counts_totals(&counts);
    g_autoptr(GString) line = g_string_new("Counters:");
    for (guint i = 0; i < counts.uses->len; i++) {
        hd_metric_id id = g_array_index(counts.uses, hd_counter_use, i).metric;
        const hd_metric *metric = hd_metric_at(report->job->metrics, id);
        g_string_append_printf(line, "%s %s %s", i ? "," : "",
                               hd_figure_of(metric->unit, totals[id]).text, metric->words);
    }
    for (guint i = 0; i < counts.ratios->len; i++) {
        const hd_ratio *ratio = &g_array_index(counts.ratios, hd_ratio, i);
        g_string_append_printf(
            line, "%s %s %s", i ? "," : ";",
            hd_ratio_figure(ratio, totals[ratio->above], totals[ratio->below]).text, ratio->title);
    }
    hd_text_line(text, HD_STYLE_PLAIN, "%s. See --view counters.", line->str);
    return true;
}

static bool add_counters(const hd_report *report, json_t *root, GError **error)
{
    g_auto(hd_counts) counts = {0};
    if (!hd_counts_read(report, &counts, error))
        return false;
    if (!counts.costs)
        return true;
    g_autofree uint64_t *totals = hd_counts_totals(&counts);
    json_t *list = json_array(), *derived = json_object();
    for (guint i = 0; i < counts.uses->len; i++) {
        const hd_counter_use *use = &g_array_index(counts.uses, hd_counter_use, i);
        const hd_metric *metric = hd_metric_at(report->job->metrics, use->metric);
        json_t *entry =
            json_pack("{ss sb sf}", "name", metric->name, "scaled", hd_counter_is_scaled(use),
                      "counted_share",
                      use->enabled_ns ? (double)use->running_ns / (double)use->enabled_ns : 0.0);
        hd_json_set_amount(entry, "", metric->unit, totals[use->metric]);
        json_array_append_new(list, entry);
    }
    hd_counts_add_ratios(&counts, totals, derived);
    json_object_set_new(root, "counters", list);
    json_object_set_new(root, "derived", derived);
    return true;
}

const hd_section hd_section_counters = {.text = print_counters, .json = add_counters};
