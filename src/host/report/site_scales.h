/* Loops and instructions have their times for the whole job. Under a filter or another metric, each
 * gets the share of its source line's cost that it has of that line's time. */
#pragma once

#include "host/report/report.h"

/* By site: the report's cost for each nanosecond of work that ended there. To be freed; NULL on
 * failure. */
double *hd_site_scales(const hd_report *report, GError **error);

/* Whether costs that are scaled so are estimates. */
bool hd_scales_are_estimates(const hd_report *report);
