/* The part of a call tree that is worth showing, as rows. */
#pragma once

#include "host/query/call_tree.h"

/* How much a second of waiting counts beside a second of running, in choosing what to show. All
 * waiting together counts no more than all running, or than one thread for each rank, so that a
 * pool of sleeping threads cannot crowd out the work. */
double hd_waiting_weight(const hd_call_tree *tree, uint64_t one_thread_each_ns);

static inline double hd_weight(uint64_t total, uint64_t running, double waiting_weight)
{
    return (double)running + (double)(total - running) * waiting_weight;
}

typedef struct {
    double least_share; /* of the whole, by time or by weight */
    double waiting_weight;
    /* Unless 0, the least share rises until the rows fit, calls that lead to just one row are
     * joined with it, and calls to MPI and to system libraries are not opened. */
    guint most_rows;
    guint most_unforked; /* unless 0, a chain of only children ends after this many rows */
} hd_outline_rules;

typedef struct {
    hd_id top, node;  /* the row stands for `node`, reached from `top` */
    guint depth;      /* in rows; 0 for a row without a parent */
    bool first, last; /* among the rows below its parent */
} hd_outline_row;

/* hd_outline_row, in depth-first order. */
GArray *hd_outline(const hd_call_tree *tree, hd_outline_rules rules);
