#include "host/report/site_scales.h"

static hd_site_scale *work_by_site(const hd_paths *paths, const hd_costs *costs,
                                   hd_metric_id metric)
{
    hd_site_scale *sums = g_new0(hd_site_scale, paths->sites->len);
    g_autofree double *totals = g_new0(double, paths->paths->len);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        double value = cost->state == HD_STATE_WORK ? (double)hd_cost_values(cost)[metric] : 0;
        sums[hd_paths_path(paths, cost->physical)->site].own += value;
        totals[cost->physical] += value;
    }
    for (hd_id path = paths->paths->len - 1; path > 0; path--) {
        hd_id parent = hd_paths_path(paths, path)->parent;
        totals[parent] += totals[path];
        sums[hd_paths_path(paths, parent)->site].called += totals[path];
    }
    return sums;
}

hd_site_scale *hd_site_scales(const hd_report *report, GError **error)
{
    const hd_paths *paths = report->job->paths;
    g_autoptr(hd_costs) whole = hd_select_costs(report->recording, &(hd_filter){0}, error);
    if (!whole)
        return NULL;
    g_autofree hd_site_scale *times = work_by_site(paths, whole, HD_METRIC_TIME);
    hd_site_scale *scales = work_by_site(paths, report->costs, report->filter.metric);
    for (hd_id site = 0; site < paths->sites->len; site++)
        scales[site] =
            (hd_site_scale){times[site].own > 0 ? scales[site].own / times[site].own : 0,
                            times[site].called > 0 ? scales[site].called / times[site].called : 0};
    return scales;
}

bool hd_scales_are_estimates(const hd_report *report)
{
    return report->filter.metric != HD_METRIC_TIME || report->filter.ranks ||
           hd_filter_has_window(&report->filter);
}
