/* The costs of some ranks by metric, slice of time, spot and state. To stay within its budget, a
 * table tells fewer nodes apart. The rest become small calls, so the figures that remain are exact.
 */
#pragma once

#include "host/report/export/html/page_tree.h"

typedef struct hd_page_costs hd_page_costs;

/* It keeps about `budget` values that are not zero, for the nodes that come first in `order`. */
hd_page_costs *hd_page_costs_new(const hd_report *report, const hd_page_tree *tree, GArray *order,
                                 guint slices, size_t budget);
void hd_page_costs_free(hd_page_costs *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_page_costs, hd_page_costs_free)

/* An hd_slices_visitor whose context is the table. */
void hd_page_costs_add(const hd_cost *cost, hd_metric_id metric, const double *parts, double scale,
                       void *context);

/* For a table of one slice. */
void hd_page_costs_add_all(hd_page_costs *table, const hd_costs *costs);

/* By the name of each metric that has any cost: its "unit", in seconds, bytes or events, and its
 * "slices". Each slice is a list of pairs: spot * HD_STATE_COUNT + state, and a number of units. */
json_t *hd_page_costs_json(const hd_page_costs *table);
