/* Three kinds of time for each call path: work, a threading runtime's overhead, and the idleness
 * that the path caused. Their proportions say what would help. */
#pragma once

#include "host/query/call_tree.h"

typedef enum {
    HD_CURE_NONE,
    HD_CURE_MORE_PARALLELISM, /* much idleness, little overhead */
    HD_CURE_LARGER_TASKS,     /* much overhead, little idleness */
    HD_CURE_OTHER_DIVISION,   /* much of both: neither finer nor coarser tasks will do */
    HD_CURE_SHORTER_LOCKING,  /* the idleness is that of threads that wanted a lock */
    HD_CURE_LESS_MPI,         /* it is that of a team whose one thread was in MPI */
} hd_cure;

/* Each includes the calls below the path. */
typedef struct {
    uint64_t work_ns, overhead_ns, idle_ns;
    uint64_t lock_idle_ns, mpi_idle_ns; /* parts of idle_ns */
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

/* HD_CURE_NONE also where the loss is too small a part of the whole to matter. */
hd_cure hd_cure_for(const hd_kinds_tree *kinds, hd_id node);
