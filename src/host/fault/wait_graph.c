#include "host/fault/wait_graph.h"

/* Edges are numbered from 1, and chained from both of their ends. */
typedef struct {
    uint32_t first_out, first_in;
    uint32_t lacking; /* how many of its edges must yet come free */
    bool needs_all;
} node;

typedef struct {
    hd_wait_node waiter, awaited;
    uint32_t next_out, next_in;
} edge;

struct hd_wait_graph {
    GArray *nodes, *edges;
};

#define NODE(graph, i) (&g_array_index((graph)->nodes, node, i))
#define EDGE(graph, i) (&g_array_index((graph)->edges, edge, (i)-1))

hd_wait_graph *hd_wait_graph_new(void)
{
    hd_wait_graph *graph = g_new(hd_wait_graph, 1);
    *graph = (hd_wait_graph){g_array_new(FALSE, FALSE, sizeof(node)),
                             g_array_new(FALSE, FALSE, sizeof(edge))};
    hd_wait_graph_add(graph, true);
    hd_wait_graph_add(graph, false);
    return graph;
}

void hd_wait_graph_free(hd_wait_graph *graph)
{
    g_array_unref(graph->nodes);
    g_array_unref(graph->edges);
    g_free(graph);
}

hd_wait_node hd_wait_graph_add(hd_wait_graph *graph, bool needs_all)
{
    node added = {.lacking = !needs_all, .needs_all = needs_all};
    return g_array_append_val(graph->nodes, added)->len - 1;
}

void hd_wait_graph_link(hd_wait_graph *graph, hd_wait_node waiter, hd_wait_node awaited)
{
    node *from = NODE(graph, waiter), *to = NODE(graph, awaited);
    edge added = {waiter, awaited, from->first_out, to->first_in};
    from->first_out = to->first_in = g_array_append_val(graph->edges, added)->len;
    from->lacking += from->needs_all;
}

void hd_wait_graph_solve(hd_wait_graph *graph)
{
    g_autoptr(GArray) freed = g_array_new(FALSE, FALSE, sizeof(hd_wait_node));
    for (hd_wait_node id = 0; id < graph->nodes->len; id++) {
        if (!NODE(graph, id)->lacking)
            g_array_append_val(freed, id);
    }
    for (guint next = 0; next < freed->len; next++) {
        for (uint32_t i = NODE(graph, g_array_index(freed, hd_wait_node, next))->first_in; i;
             i = EDGE(graph, i)->next_in) {
            node *waiter = NODE(graph, EDGE(graph, i)->waiter);
            if (waiter->lacking && --waiter->lacking == 0)
                g_array_append_val(freed, EDGE(graph, i)->waiter);
        }
    }
}

bool hd_wait_graph_is_stuck(const hd_wait_graph *graph, hd_wait_node id)
{
    return NODE(graph, id)->lacking;
}

bool *hd_wait_graph_reach(const hd_wait_graph *graph, const GArray *starts)
{
    bool *reached = g_new0(bool, graph->nodes->len);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(hd_wait_node));
    g_array_append_vals(queue, starts->data, starts->len);
    for (guint next = 0; next < queue->len; next++) {
        for (uint32_t i = NODE(graph, g_array_index(queue, hd_wait_node, next))->first_out; i;
             i = EDGE(graph, i)->next_out) {
            hd_wait_node awaited = EDGE(graph, i)->awaited;
            if (!reached[awaited])
                g_array_append_val(queue, awaited);
            reached[awaited] = true;
        }
    }
    return reached;
}
