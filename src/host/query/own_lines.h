/* Tells the user's source from the system's, so that a report can point at a line they can edit. */
#pragma once

#include "host/query/totals.h"

/* False for NULL. */
bool hd_is_users_file(const char *file);

/* An hd_total for each line, whose own cost includes the library code that the line calls. Code
 * that no line of the user's called keeps its own line, or its function if it has no lines. */
GArray *hd_own_line_totals(const hd_paths *paths, const hd_costs *costs, const hd_filter *filter);
