#include "host/report/counts.h"

bool hd_counts_read(const hd_report *report, hd_counts *counts, GError **error)
{
    if (!(counts->uses = hd_counters_read(report->recording, error)))
        return false;
    counts->ratios = hd_ratios_of(report->job->metrics, counts->uses);
    if (counts->uses->len == 0)
        return true;
    hd_filter by_time = hd_filter_by_time(&report->filter);
    counts->costs = report->metric->kind == HD_METRIC_SAMPLED
                        ? hd_costs_ref(report->costs)
                        : hd_select_costs(report->recording, &by_time, error);
    return counts->costs != NULL;
}

void hd_counts_clear(hd_counts *counts)
{
    g_clear_pointer(&counts->uses, g_array_unref);
    g_clear_pointer(&counts->ratios, g_array_unref);
    g_clear_pointer(&counts->costs, hd_costs_unref);
}

uint64_t *hd_counts_totals(const hd_counts *counts)
{
    uint64_t *totals = g_new(uint64_t, counts->costs->width);
    for (hd_metric_id id = 0; id < counts->costs->width; id++)
        totals[id] = hd_costs_total(counts->costs, id);
    return totals;
}

void hd_counts_add_ratios(const hd_counts *counts, const uint64_t *values, json_t *object)
{
    for (guint i = 0; i < counts->ratios->len; i++) {
        const hd_ratio *ratio = &g_array_index(counts->ratios, hd_ratio, i);
        double value = hd_ratio_value(ratio, values[ratio->above], values[ratio->below]);
        json_object_set_new(object, ratio->key, value < 0 ? json_null() : json_real(value));
    }
}
