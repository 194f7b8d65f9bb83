/* The page's call tree, with a node for each line of each function, and cut to a bounded size.
 * The page sums functions, callers and lines from it. */
#pragma once

#include "host/report/report.h"

typedef struct {
    hd_call_tree *full;
    GArray *sites;   /* hd_id, by node; 0 for the root and for a node of small calls */
    GArray *parents; /* hd_id, by node */
    hd_id *node_of;  /* by node of the full tree */
    hd_id kept; /* nodes 1 to this were kept, the costliest first; those of small calls follow */
} hd_page_tree;

/* Keeps the `most` costliest nodes. Below each, one more node takes all the calls that were cut. */
hd_page_tree *hd_page_tree_new(const hd_report *report, guint most);
void hd_page_tree_free(hd_page_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_page_tree, hd_page_tree_free)

/* Sets "nodes", "functions" and "files". */
void hd_page_tree_add_json(const hd_page_tree *tree, const hd_report *report, json_t *data);
