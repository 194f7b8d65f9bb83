/* Three kinds of time for each call path: work, a threading runtime's overhead, and the idleness
 * that the path caused. */
#pragma once

#include "host/query/call_tree.h"

/* Each includes the calls below the path. */
typedef struct {
    uint64_t work_ns, overhead_ns, idle_ns;
} hd_time_kinds;

typedef struct {
    hd_call_tree *tree; /* by the sum of the three; the runtimes' markers count as their callers */
    hd_time_kinds *kinds; /* by node */
} hd_kinds_tree;

/* The filter's metric is ignored. */
hd_kinds_tree *hd_kinds_tree_new(const hd_paths *paths, const hd_costs *costs,
                                 const hd_filter *filter);
void hd_kinds_tree_free(hd_kinds_tree *kinds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_kinds_tree, hd_kinds_tree_free)
