/* Loops and instructions have their times for the whole job. Under a filter or another metric, each
 * gets the share of its source line's cost that it has of that line's time. */
#pragma once

#include "host/report/report.h"

/* The report's cost for each nanosecond of work that ended at a site, and of that in its calls. */
typedef struct {
    double own, called;
} hd_site_scale;

/* By site. To be freed; NULL on failure. */
hd_site_scale *hd_site_scales(const hd_report *report, GError **error);

/* Whether costs that are scaled so are estimates. */
bool hd_scales_are_estimates(const hd_report *report);
