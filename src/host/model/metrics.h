/* The metrics of one job: the basic ones, and then those that its processes used. */
#pragma once

#include "core/format/metric.h"

#include <glib.h>

typedef GArray hd_metrics; /* hd_metric, by id */
typedef guint hd_metric_id;
#define HD_NO_METRIC G_MAXUINT

/* Those of core/metrics/metrics.txt, and then NULL. A job need not have them, and may have others.
 */
extern const hd_metric *const hd_known_metrics[];

hd_metrics *hd_metrics_new(void);

/* The id of the metric of that name, or HD_NO_METRIC. */
hd_metric_id hd_metrics_find(const hd_metrics *metrics, const char *name);

/* Like hd_metrics_find, but first adds the metric if it is new. The descriptor is not trusted. */
hd_metric_id hd_metrics_add(hd_metrics *metrics, const hd_metric *metric);

/* How many values a vector needs to hold the basic metrics and all of that kind. */
guint hd_metrics_width(const hd_metrics *metrics, hd_metric_kind kind);

static inline const hd_metric *hd_metric_at(const hd_metrics *metrics, hd_metric_id id)
{
    return &g_array_index(metrics, hd_metric, id);
}
