/* An AND/OR graph of waits, and which of its nodes can never go on. Linear in its size. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t hd_wait_node;

/* These two are in every graph. */
#define HD_WAIT_FREE 0U
#define HD_WAIT_NEVER 1U

typedef struct hd_wait_graph hd_wait_graph;

hd_wait_graph *hd_wait_graph_new(void);
void hd_wait_graph_free(hd_wait_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_wait_graph, hd_wait_graph_free)

/* A node goes on once all that it waits for can, or else any. With no edges, the first kind is
 * free and the second is stuck. */
hd_wait_node hd_wait_graph_add(hd_wait_graph *graph, bool needs_all);
void hd_wait_graph_link(hd_wait_graph *graph, hd_wait_node waiter, hd_wait_node awaited);

/* After the last edge. */
void hd_wait_graph_solve(hd_wait_graph *graph);
bool hd_wait_graph_is_stuck(const hd_wait_graph *graph, hd_wait_node node);

/* For each node, whether a chain of waits leads to it from one of `starts`. Free with g_free. */
bool *hd_wait_graph_reach(const hd_wait_graph *graph, const GArray *starts);
