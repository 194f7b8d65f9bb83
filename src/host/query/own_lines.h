/* Charges library code to the user's lines, so that a report points at one that they can edit. */
#pragma once

#include "core/base/classifier.h"
#include "host/query/totals.h"

/* An hd_total for each line, whose own cost includes the library code that the line calls. Code
 * that no line of the user's called keeps its own line, or its function if it has no lines. */
GArray *hd_own_line_totals(const hd_paths *paths, const hd_costs *costs, const hd_filter *filter);

/* For each path, the innermost one at or above it that ends in a line of the user's, or 0. */
hd_id *hd_own_line_paths(const hd_paths *paths);
