#include "host/report/site_scales.h"

static double *work_by_site(const hd_paths *paths, const hd_costs *costs, hd_metric_id metric)
{
    double *sums = g_new0(double, paths->sites->len);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (cost->state == HD_STATE_WORK)
            sums[hd_paths_path(paths, cost->physical)->site] +=
                (double)hd_cost_values(cost)[metric];
    }
    return sums;
}

double *hd_site_scales(const hd_report *report, GError **error)
{
    const hd_paths *paths = report->job->paths;
    g_autoptr(hd_costs) whole = hd_select_costs(report->recording, &(hd_filter){0}, error);
    if (!whole)
        return NULL;
    g_autofree double *times = work_by_site(paths, whole, HD_METRIC_TIME);
    double *scales = work_by_site(paths, report->costs, report->filter.metric);
    for (hd_id site = 0; site < paths->sites->len; site++)
        scales[site] = times[site] > 0 ? scales[site] / times[site] : 0;
    return scales;
}

bool hd_scales_are_estimates(const hd_report *report)
{
    return report->filter.metric != HD_METRIC_TIME || report->filter.ranks ||
           hd_filter_has_window(&report->filter);
}
