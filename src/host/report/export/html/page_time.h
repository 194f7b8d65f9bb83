/* What the page shows over time, from one pass over the processes. */
#pragma once

#include "host/report/export/html/page_ranks.h"
#include "host/report/export/html/page_tree.h"

/* Sets "slicing" and "timeline" in `data`, and returns the costs by slice of each of the sets of
 * ranks. `sampled` are the report's costs, and `orders` has the nodes' order for each set. */
json_t *hd_page_add_time(const hd_report *report, const hd_costs *sampled,
                         const hd_page_ranks *ranks, const hd_page_tree *tree,
                         const GPtrArray *orders, json_t *data, GError **error);
