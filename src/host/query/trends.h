/* Finds the calls that take ever longer while the rest of a thread's loop stays the same.
 *
 * Nothing marks a program's steps, so the thread's other work serves as the clock: the run is cut
 * into periods that hold equal amounts of it, and so equally many steps. */
#pragma once

#include "host/query/call_tree.h"

/* A caller that spends this much in one callee has the same trend, which is given to the callee. */
#define HD_NEARLY_ALL 0.97

typedef struct {
    hd_id node;
    double early_share, late_share; /* of the thread's work, in the first and the last period */
    double excess_ns; /* the time that the thread would gain if the calls kept their first cost */
} hd_trend;

/* An hd_trend for each node that grows steadily and holds `least_share` of the thread's time. The
 * tree is by thread time, and holds the thread's costs. */
GArray *hd_rising_trends(const hd_call_tree *tree, const hd_thread_profile *thread,
                         double least_share);
