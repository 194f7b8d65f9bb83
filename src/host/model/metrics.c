#include "host/model/metrics.h"

#include "core/metrics/list.h"

#include <stdbool.h>
#include <string.h>

/* Each metric widens every cost, so a damaged file must not name any number of them. */
#define MOST_METRICS 128

const hd_metric *const hd_known_metrics[] = {
#define HD_ENTRY(name) &(name),
#include "registry/metric.inc"
    NULL};

hd_metrics *hd_metrics_new(void)
{
    const hd_metric basic[HD_BASIC_METRICS] = {[HD_METRIC_TIME] = hd_metric_time,
                                               [HD_METRIC_CPU] = hd_metric_cpu,
                                               [HD_METRIC_IDLE] = hd_metric_idle,
                                               [HD_METRIC_SAMPLES] = {"samples", "samples",
                                                                      "every run", HD_UNIT_COUNT,
                                                                      HD_METRIC_SAMPLED}};
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(hd_metric)), basic,
                               HD_BASIC_METRICS);
}

hd_metric_id hd_metrics_find(const hd_metrics *metrics, const char *name)
{
    for (hd_metric_id id = 0; id < metrics->len; id++) {
        if (strcmp(hd_metric_at(metrics, id)->name, name) == 0)
            return id;
    }
    return HD_NO_METRIC;
}

static bool is_printable(const char *text, size_t size)
{
    size_t length = 0;
    while (length < size && g_ascii_isprint(text[length]))
        length++;
    return length > 0 && length < size && !text[length];
}

static bool is_valid(const hd_metric *metric)
{
    return is_printable(metric->name, sizeof metric->name) && !strchr(metric->name, '|') &&
           is_printable(metric->words, sizeof metric->words) &&
           is_printable(metric->source, sizeof metric->source) && metric->unit <= HD_UNIT_COUNT &&
           metric->kind <= HD_METRIC_EXACT;
}

hd_metric_id hd_metrics_add(hd_metrics *metrics, const hd_metric *metric)
{
    if (!is_valid(metric))
        return HD_NO_METRIC;
    hd_metric_id id = hd_metrics_find(metrics, metric->name);
    if (id == HD_NO_METRIC && metrics->len < MOST_METRICS)
        return g_array_append_vals(metrics, metric, 1)->len - 1;
    return id;
}

guint hd_metrics_width(const hd_metrics *metrics, hd_metric_kind kind)
{
    guint width = metrics->len;
    while (width > HD_BASIC_METRICS && hd_metric_at(metrics, width - 1)->kind != kind)
        width--;
    return width;
}
