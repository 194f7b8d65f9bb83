/* The page's call tree, with a node for each line of each function, and cut to a bounded size.
 * The page sums functions, callers and lines from it. */
#pragma once

#include "host/report/export/html/page_source.h"

typedef struct {
    hd_id parent, site;
} hd_page_node;

typedef struct {
    hd_call_tree *full;
    GArray *nodes;  /* hd_page_node: the root, and then the costliest first */
    hd_id *spot_of; /* by node of the full tree */
} hd_page_tree;

/* A cost lies at a spot: twice its node, or one more for the small calls below that node. */
#define HD_SPOT(node, is_small) (2 * (node) + (is_small))

/* Keeps the nodes that cost most in any metric of the two lists, and above all in the filter's. */
hd_page_tree *hd_page_tree_new(const hd_report *report, const hd_costs *sampled,
                               const hd_costs *exact);
void hd_page_tree_free(hd_page_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_page_tree, hd_page_tree_free)

static inline hd_id hd_page_spot_of_path(const hd_page_tree *tree, hd_id path)
{
    return tree->spot_of[tree->full->node_of_path[path]];
}

/* All nodes, as hd_id, by their cost to some of the ranks: the costliest first, and each after its
 * parent. */
GArray *hd_page_tree_order(const hd_page_tree *tree, const hd_report *report,
                           const hd_costs *sampled, const hd_costs *exact);

/* Sets "nodes" and "functions". */
void hd_page_tree_add_json(const hd_page_tree *tree, hd_page_source *source, json_t *data);
