/* A function's instructions, its basic blocks, and the nests of loops that they form. */
#pragma once

#include "host/loops/decode/instruction.h"

#define HD_NO_INSTRUCTION G_MAXUINT

typedef struct {
    guint first, end;           /* its instructions */
    guint first_edge, end_edge; /* its successors, in `edges` */
    guint entries;              /* how many edges lead to it */
    guint loop;                 /* the innermost one that holds it, or 0 */
    bool is_header;             /* that loop is entered here */
} hd_block;

typedef struct {
    guint parent, depth; /* an outermost loop has the parent 0 and the depth 1 */
    guint header;        /* the first, if it has several */
    bool has_children;
} hd_natural_loop;

typedef struct hd_flow_graph {
    GArray *instructions; /* hd_instruction */
    guint *block_of;      /* by instruction */
    GArray *blocks;       /* hd_block */
    GArray *edges;        /* guint: blocks */
    GArray *loops;        /* hd_natural_loop, from 1; a parent precedes its children */
} hd_flow_graph;

/* NULL for code that cannot be decoded, or in which a jump shows that data lies among it. */
hd_flow_graph *hd_flow_graph_new(const hd_machine_code *code);
void hd_flow_graph_free(hd_flow_graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_flow_graph, hd_flow_graph_free)

/* The instruction that holds the byte at `address`, or HD_NO_INSTRUCTION. */
guint hd_flow_find(const hd_flow_graph *graph, uint64_t address);

/* The one that certainly ran before or runs after, or else the one that does if its block is
 * repeated. `direction` is -1 or 1. HD_NO_INSTRUCTION at the end of any other block. */
guint hd_flow_neighbour(const hd_flow_graph *graph, guint instruction, int direction);

bool hd_flow_has_edge(const hd_flow_graph *graph, guint from, guint to);

/* Is `inner` the loop `outer`, or nested in it? */
bool hd_flow_is_within(const hd_flow_graph *graph, guint inner, guint outer);

/* nests.c, for hd_flow_graph_new: fills `loops`, and marks the blocks. */
void hd_find_nests(hd_flow_graph *graph);

static inline const hd_instruction *hd_flow_instruction(const hd_flow_graph *graph, guint index)
{
    return &g_array_index(graph->instructions, hd_instruction, index);
}

static inline hd_block *hd_flow_block(const hd_flow_graph *graph, guint index)
{
    return &g_array_index(graph->blocks, hd_block, index);
}

static inline hd_natural_loop *hd_flow_loop(const hd_flow_graph *graph, guint index)
{
    return &g_array_index(graph->loops, hd_natural_loop, index);
}

static inline guint hd_flow_edge(const hd_flow_graph *graph, guint index)
{
    return g_array_index(graph->edges, guint, index);
}

static inline guint hd_flow_loop_of(const hd_flow_graph *graph, guint instruction)
{
    return hd_flow_block(graph, graph->block_of[instruction])->loop;
}
