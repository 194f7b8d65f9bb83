/* A call tree turned upside down: functions at the top, and below each those that call it. */
#pragma once

#include "host/query/call_tree.h"

/* A chain of callers ends here, which keeps the work linear for very deep paths. */
#define HD_CALLERS_DEPTH 64

/* The callers of each function's own cost, for functions that have at least `least` of it.
 * A caller's site is the line of its call. */
hd_call_tree *hd_callers_of_all(const hd_call_tree *tree, uint64_t least);

/* The callers of the whole cost of the functions that `name` matches; recursion counts once. */
hd_call_tree *hd_callers_of(const hd_call_tree *tree, const char *name);

/* For each key, whether `name` matches its function: those that are called exactly so, or if
 * there are none, all whose names hold it in any letter case. Free with g_free. */
bool *hd_matching_keys(const hd_call_tree *tree, const char *name);
