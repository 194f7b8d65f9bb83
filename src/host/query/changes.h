/* What changed between two runs, as the fewest calls that account for it. */
#pragma once

#include "host/query/alignment.h"

typedef struct {
    hd_id path;
    bool has_callees;   /* `costs` is of the path and all below it; else of the path alone */
    hd_cost_pair costs; /* Every cost of both runs is in exactly one change. */
    double excess;
    hd_id mostly_in; /* a path below, whose function has most of the excess; or 0 */
} hd_change;

/* hd_change, the largest first. */
GArray *hd_changes(const hd_alignment *alignment);

/* The own cost of each path that `change` sums up, in the same form. */
GArray *hd_change_parts(const hd_alignment *alignment, const hd_change *change);
