/* Costs summed into a tree of calls, with like frames under one parent merged.
 * Time is linear in the paths, and nothing recurses. */
#pragma once

#include "host/query/selection.h"

typedef enum {
    HD_TREE_BY_FUNCTION = 0,
    HD_TREE_BY_NAME = 1,        /* also merges the functions of different modules */
    HD_TREE_BY_LINE = 2,        /* a node for each source line; for each function that has none */
    HD_TREE_NO_START_UP = 4,    /* without the C library's frames above main and threads */
    HD_TREE_FOLD_RECURSION = 8, /* a function that calls itself is one node */
    HD_TREE_BY_SITE = 16,       /* a node for each line of each function */
    HD_TREE_READABLE = HD_TREE_NO_START_UP | HD_TREE_FOLD_RECURSION,
} hd_tree_shape;

/* Node 0 is the root above all threads, and as a link it means none. */
typedef struct {
    hd_id parent;                      /* always less than the node's own id */
    hd_id first_child, next_sibling;   /* the costliest first */
    hd_id key;                         /* the same for all nodes of one function, name or line */
    hd_id site;                        /* its costliest line */
    hd_id call_site;                   /* the parent's costliest line that calls it */
    bool recursive;                    /* calls to itself were folded into it */
    uint64_t self, total;              /* in the filter's metric */
    uint64_t running;                  /* the part of the total that was on a processor */
    uint64_t samples;                  /* behind the total */
    uint64_t by_state[HD_STATE_COUNT]; /* the total, by state */
} hd_call_node;

typedef struct {
    const hd_paths *paths;
    GArray *nodes;          /* hd_call_node; only paths that cost something have one */
    hd_id key_count;        /* keys run from 1 to key_count - 1 */
    hd_id *node_of_path;    /* the node that a path's own cost went to; NULL in a tree of callers */
    uint64_t *self_of_path; /* that cost; NULL likewise */
} hd_call_tree;

hd_call_tree *hd_call_tree_new(const hd_paths *paths, const hd_costs *costs,
                               const hd_filter *filter, hd_tree_shape shape);
void hd_call_tree_free(hd_call_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_call_tree, hd_call_tree_free)

/* Adds to the total and to the figures that describe it. */
void hd_call_node_add(hd_call_node *sum, const hd_call_node *part);

/* Sets first_child and next_sibling from the parents and totals. */
void hd_call_tree_link(hd_call_tree *tree);

/* The node after `node` in depth-first order, or 0. `depth` follows the move. */
hd_id hd_call_tree_next(const hd_call_tree *tree, hd_id node, uint32_t *depth);

/* Chooses among the sites that each of several races, numbered from 0, may stand for. */
typedef struct hd_site_poll hd_site_poll;
hd_site_poll *hd_site_poll_new(size_t races);
void hd_site_poll_free(hd_site_poll *poll);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_site_poll, hd_site_poll_free)

/* Adds the votes, and returns whether the site now has more than any other in its race. */
bool hd_site_takes_lead(hd_site_poll *poll, hd_id race, hd_id site, uint64_t votes);

bool hd_is_mpi_call(const hd_call_tree *tree, hd_id id);

static inline hd_call_node *hd_call_tree_node(const hd_call_tree *tree, hd_id node)
{
    return &g_array_index(tree->nodes, hd_call_node, node);
}

static inline const hd_function *hd_site_function(const hd_paths *paths, hd_id site)
{
    return hd_paths_function(paths, hd_paths_site(paths, site)->function);
}

/* The root's own cost, which has no frame at all, goes by this name. */
#define HD_NO_FRAME_NAME "[unknown]"

static inline const char *hd_site_name(const hd_paths *paths, hd_id site)
{
    return site ? hd_site_function(paths, site)->name : HD_NO_FRAME_NAME;
}
