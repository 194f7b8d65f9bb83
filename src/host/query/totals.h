/* The cost of each function or line, wherever it was called from. */
#pragma once

#include "host/query/call_tree.h"

typedef struct {
    hd_id key;
    hd_id site; /* that of the node with the most cost of its own */
    uint64_t self;
    uint64_t total;        /* recursion counts once */
    uint64_t self_running; /* the part of `self` that was on a processor */
    uint64_t running;      /* likewise of `total` */
} hd_total;

/* An hd_total for each key of the tree, by falling cost of its own. */
GArray *hd_totals(const hd_call_tree *tree);

/* For each node, whether no node above it has the same key. Free with g_free. */
bool *hd_outermost_nodes(const hd_call_tree *tree);

/* A copy of the node whose sums leave out its children. */
hd_call_node hd_call_node_alone(const hd_call_tree *tree, hd_id node);
