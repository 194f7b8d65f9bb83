#include "host/loops/decode/flow.h"

guint hd_flow_find(const hd_flow_graph *graph, uint64_t address)
{
    guint low = 0, high = graph->instructions->len;
    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        *(hd_flow_instruction(graph, middle)->address <= address ? &low : &high) = middle;
    }
    const hd_instruction *found = hd_flow_instruction(graph, low);
    return address - found->address < found->length ? low : HD_NO_INSTRUCTION;
}

static guint target_of(const hd_flow_graph *graph, const hd_instruction *instruction)
{
    return instruction->flow == HD_FLOW_BRANCH || instruction->flow == HD_FLOW_JUMP
               ? hd_flow_find(graph, instruction->target)
               : HD_NO_INSTRUCTION;
}

/* False if a jump leads into the middle of an instruction. */
static bool split_blocks(hd_flow_graph *graph)
{
    guint count = graph->instructions->len;
    g_autofree bool *starts = g_new0(bool, count + 1);
    for (guint i = 0; i < count; i++) {
        const hd_instruction *instruction = hd_flow_instruction(graph, i);
        guint target = target_of(graph, instruction);
        starts[i + 1] |= instruction->flow > HD_FLOW_CALL;
        if (target == HD_NO_INSTRUCTION)
            continue;
        if (hd_flow_instruction(graph, target)->address != instruction->target)
            return false;
        starts[target] = true;
    }
    for (guint i = 0; i < count; i++) {
        if (i == 0 || starts[i])
            g_array_append_vals(graph->blocks, &(hd_block){.first = i}, 1);
        graph->block_of[i] = graph->blocks->len - 1;
        hd_flow_block(graph, graph->block_of[i])->end = i + 1;
    }
    return true;
}

static const hd_instruction *last_of(const hd_flow_graph *graph, guint block)
{
    return hd_flow_instruction(graph, hd_flow_block(graph, block)->end - 1);
}

static bool is_padding(const hd_flow_graph *graph, guint block)
{
    guint at = hd_flow_block(graph, block)->first, end = hd_flow_block(graph, block)->end;
    while (at < end && hd_flow_instruction(graph, at)->work == HD_WORK_PADDING)
        at++;
    return at == end;
}

static void add_edge(hd_flow_graph *graph, guint to)
{
    g_array_append_val(graph->edges, to);
    hd_flow_block(graph, to)->entries++;
}

/* The table of a switch is not read. Its cases are taken to be the blocks that nothing else leads
 * to, up to the next computed jump. */
static void add_cases(hd_flow_graph *graph, guint from, guint first, const bool *is_reached)
{
    for (guint block = first; block < graph->blocks->len; block++) {
        if (!is_reached[block] && !is_padding(graph, block))
            add_edge(graph, block);
        if (block > from && last_of(graph, block)->flow == HD_FLOW_COMPUTED_JUMP)
            break;
    }
}

static void link_blocks(hd_flow_graph *graph)
{
    guint count = graph->blocks->len;
    g_autofree bool *is_reached = g_new0(bool, count + 1);
    is_reached[0] = true;
    for (guint block = 0; block < count; block++) {
        guint target = target_of(graph, last_of(graph, block));
        is_reached[block + 1] |= last_of(graph, block)->flow <= HD_FLOW_BRANCH;
        if (target != HD_NO_INSTRUCTION)
            is_reached[graph->block_of[target]] = true;
    }
    bool has_switch = false;
    for (guint block = 0; block < count; block++) {
        const hd_instruction *last = last_of(graph, block);
        guint target = target_of(graph, last);
        hd_flow_block(graph, block)->first_edge = graph->edges->len;
        if (last->flow <= HD_FLOW_BRANCH && block + 1 < count &&
            (is_reached[block] || !is_padding(graph, block)))
            add_edge(graph, block + 1);
        if (target != HD_NO_INSTRUCTION)
            add_edge(graph, graph->block_of[target]);
        if (last->flow == HD_FLOW_COMPUTED_JUMP)
            add_cases(graph, block, has_switch ? block + 1 : 0, is_reached);
        has_switch |= last->flow == HD_FLOW_COMPUTED_JUMP;
        hd_flow_block(graph, block)->end_edge = graph->edges->len;
    }
}

hd_flow_graph *hd_flow_graph_new(const hd_machine_code *code)
{
    GArray *instructions = code->size ? hd_decode(code) : NULL;
    if (!instructions)
        return NULL;
    g_autoptr(hd_flow_graph) graph = g_new(hd_flow_graph, 1);
    *graph = (hd_flow_graph){
        .instructions = instructions,
        .block_of = g_new(guint, instructions->len),
        .blocks = g_array_new(FALSE, FALSE, sizeof(hd_block)),
        .edges = g_array_new(FALSE, FALSE, sizeof(guint)),
        .loops = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_natural_loop)), 1)};
    if (!split_blocks(graph))
        return NULL;
    link_blocks(graph);
    hd_find_nests(graph);
    return g_steal_pointer(&graph);
}

void hd_flow_graph_free(hd_flow_graph *graph)
{
    g_array_unref(graph->instructions);
    g_free(graph->block_of);
    g_array_unref(graph->blocks);
    g_array_unref(graph->edges);
    g_array_unref(graph->loops);
    g_free(graph);
}

bool hd_flow_has_edge(const hd_flow_graph *graph, guint from, guint to)
{
    const hd_block *block = hd_flow_block(graph, from);
    guint edge = block->first_edge;
    while (edge < block->end_edge && hd_flow_edge(graph, edge) != to)
        edge++;
    return edge < block->end_edge;
}

guint hd_flow_neighbour(const hd_flow_graph *graph, guint instruction, int direction)
{
    guint index = graph->block_of[instruction];
    const hd_block *block = hd_flow_block(graph, index);
    if (instruction != (direction < 0 ? block->first : block->end - 1))
        return direction < 0 ? instruction - 1 : instruction + 1;
    if (!hd_flow_has_edge(graph, index, index))
        return HD_NO_INSTRUCTION;
    return direction < 0 ? block->end - 1 : block->first;
}

bool hd_flow_is_within(const hd_flow_graph *graph, guint inner, guint outer)
{
    while (inner > outer)
        inner = hd_flow_loop(graph, inner)->parent;
    return inner == outer;
}
