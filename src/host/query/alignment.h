/* The call trees of two runs, laid over each other. Call paths are matched by their functions'
 * names alone, so a rebuild or a move of the source changes nothing. An MPI call counts as a whole.
 * A call that only gained or lost callers is matched too, and lies where the new run has it. */
#pragma once

#include "host/query/call_tree.h"

typedef struct {
    uint64_t old, new;
    double old_variance, new_variance; /* from sampling */
} hd_cost_pair;

typedef struct {
    hd_cost_pair own, total;
    hd_id old_path; /* where the old run had it; 0 if nowhere */
    /* No call moved into or out of it, so `total` is what each run measured there. */
    bool is_intact;
} hd_aligned_path;

typedef struct {
    bool in_old, in_new;
    bool is_users; /* It is not a library's function, an MPI call or a marker. */
    bool is_code;  /* It is not an MPI call or a marker, whose time is mostly others' doing. */
    bool is_marker;
} hd_aligned_function;

typedef struct {
    hd_paths *paths;   /* with one site for each name */
    GArray *costs;     /* hd_aligned_path, for each path */
    GArray *functions; /* hd_aligned_function, for each site */
    hd_call_tree
        *tree;     /* a node for each path, whose key is its site and whose total is of both runs */
    double growth; /* Each new cost is expected to be this many times the old one. */
} hd_alignment;

hd_alignment *hd_align(const hd_call_tree *old, const hd_call_tree *new, double growth);
void hd_alignment_free(hd_alignment *alignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_alignment, hd_alignment_free)

void hd_cost_pair_add(hd_cost_pair *sum, hd_cost_pair part);

/* The new cost beyond what was expected. */
double hd_excess(const hd_alignment *alignment, hd_cost_pair costs);

/* Whether sampling alone may have caused that excess. */
bool hd_is_noise(const hd_alignment *alignment, hd_cost_pair costs);

/* Many paths are compared at once, so two standard deviations would raise false alarms. */
#define HD_NOISE_DEVIATIONS 3

static inline hd_aligned_path *hd_aligned_at(const hd_alignment *alignment, hd_id path)
{
    return &g_array_index(alignment->costs, hd_aligned_path, path);
}

static inline const hd_aligned_function *hd_aligned_function_of(const hd_alignment *alignment,
                                                                hd_id path)
{
    return &g_array_index(alignment->functions, hd_aligned_function,
                          hd_paths_path(alignment->paths, path)->site);
}

static inline const char *hd_aligned_name(const hd_alignment *alignment, hd_id path)
{
    return hd_site_name(alignment->paths, hd_paths_path(alignment->paths, path)->site);
}
