/* What changed between two runs. Call paths are matched by their functions' names alone, so a
 * rebuild or a move of the source changes nothing. An MPI call counts as a whole. */
#pragma once

#include "host/query/call_tree.h"

typedef struct {
    hd_id path;
    uint64_t old, new; /* the path's own cost */
    double excess;     /* beyond what was expected */
    double noise;      /* a change up to this size may come from sampling alone */
} hd_change;

typedef struct {
    hd_paths *paths;
    GArray *changes; /* hd_change, the largest first */
} hd_comparison;

/* Each new cost is expected to be `growth` times the old one. */
hd_comparison *hd_compare(const hd_call_tree *old, const hd_call_tree *new, double growth);
void hd_comparison_free(hd_comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_comparison, hd_comparison_free)

bool hd_change_is_noise(const hd_change *change);
