#include "host/loops/decode/mix.h"
#include "host/model/id_map.h"

#include <string.h>

/* Unoptimised code keeps every variable in its frame, though it has registers to spare. */
#define LEAST_FRAME_SHARE 0.2
#define MOST_REGISTERS 10
#define PROLOGUE_INSTRUCTIONS 6
#define REMEMBERED_SLOTS 16

hd_mix hd_mix_of(const hd_flow_graph *graph, guint loop, uint32_t processor_bits)
{
    hd_mix mix = {.is_baseline = true};
    uint32_t other_bits = 0;
    for (guint i = 0; i < graph->instructions->len; i++) {
        const hd_instruction *at = hd_flow_instruction(graph, i);
        if (hd_flow_loop_of(graph, i) != loop || at->work == HD_WORK_PADDING)
            continue;
        mix.instructions++;
        mix.arithmetic += at->work == HD_WORK_ARITHMETIC;
        mix.divisions += at->work == HD_WORK_DIVISION;
        mix.memory += at->access.size > 0;
        mix.calls += at->flow == HD_FLOW_CALL;
        mix.floating += at->float_bits > 0;
        mix.packed += at->float_bits && at->vector_bits;
        mix.is_baseline &= at->is_baseline || !at->vector_bits;
        uint32_t *widest = at->float_bits ? &mix.vector_bits : &other_bits;
        *widest = MAX(*widest, MAX(at->vector_bits, at->is_scalable ? processor_bits : 0));
    }
    /* Scalar arithmetic moves its numbers through vector registers too. */
    if (!mix.floating)
        mix.vector_bits = other_bits;
    return mix;
}

/* Whether a block loads a general register from a slot of the frame that it has just used. */
static bool reloads(const hd_flow_graph *graph, const hd_block *block)
{
    int64_t slots[REMEMBERED_SLOTS];
    guint count = 0;
    for (guint i = block->first; i < block->end; i++) {
        const hd_instruction *at = hd_flow_instruction(graph, i);
        count = at->flow == HD_FLOW_CALL ? 0 : count;
        if (!at->access.is_in_frame)
            continue;
        for (guint slot = 0; at->access.reads && at->writes && slot < MIN(count, REMEMBERED_SLOTS);
             slot++) {
            if (slots[slot] == at->access.offset)
                return true;
        }
        slots[count++ % REMEMBERED_SLOTS] = at->access.offset;
    }
    return false;
}

/* The same anywhere in its loops, of a slot whose address no other code is given. */
static bool loads_twice(const hd_flow_graph *graph)
{
    g_autoptr(hd_id_map) loads = hd_id_map_new();
    g_autoptr(hd_id_map) pointed_at = hd_id_map_new();
    for (guint i = 0; i < graph->instructions->len; i++) {
        const hd_step *step = &hd_flow_instruction(graph, i)->step;
        if (step->kind == HD_STEP_SUM && step->to != step->left)
            hd_id_map_add(pointed_at, step->left, (uint64_t)step->constant, 1);
    }
    for (guint i = 0; i < graph->instructions->len; i++) {
        const hd_instruction *at = hd_flow_instruction(graph, i);
        const hd_access *slot = &at->access;
        if (slot->is_in_frame && slot->reads && at->writes && at->flow != HD_FLOW_CALL &&
            hd_flow_loop_of(graph, i) &&
            !hd_id_map_find(pointed_at, slot->base, (uint64_t)slot->offset) &&
            hd_id_map_add(loads, slot->base, (uint64_t)slot->offset, i + 1) != i + 1)
            return true;
    }
    return false;
}

static bool makes_frame(const hd_flow_graph *graph)
{
    for (guint i = 0; i < MIN(graph->instructions->len, PROLOGUE_INSTRUCTIONS); i++) {
        if (hd_flow_instruction(graph, i)->makes_frame)
            return true;
    }
    return false;
}

/* Unoptimised code has a lone no-op here and there, to give a line an address. */
static bool aligns_code(const hd_flow_graph *graph)
{
    for (guint i = 0; i < graph->instructions->len; i++) {
        if (hd_flow_instruction(graph, i)->aligns)
            return true;
    }
    return false;
}

/* One slot alone may be a volatile counter. */
static bool looks_unoptimised(const hd_flow_graph *graph)
{
    guint in_frame = 0;
    uint32_t registers = 0;
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (guint i = 0; i < graph->instructions->len; i++) {
        const hd_instruction *at = hd_flow_instruction(graph, i);
        registers |= at->flow == HD_FLOW_CALL ? 0 : at->reads | at->writes;
        if (!at->access.is_in_frame)
            continue;
        in_frame++;
        lowest = MIN(lowest, at->access.offset);
        highest = MAX(highest, at->access.offset);
    }
    bool has_reload = loads_twice(graph);
    for (guint block = 0; block < graph->blocks->len && !has_reload; block++)
        has_reload = reloads(graph, hd_flow_block(graph, block));
    return has_reload && makes_frame(graph) && !aligns_code(graph) &&
           (lowest < highest || graph->loops->len == 1) &&
           in_frame >= LEAST_FRAME_SHARE * graph->instructions->len &&
           __builtin_popcount(registers) <= MOST_REGISTERS;
}

hd_build hd_build_of(const hd_flow_graph *graph, const char *producer)
{
    const char *level = producer ? g_strrstr(producer, " -O") : NULL;
    if (level && level[3] != '0')
        return HD_BUILD_OPTIMISED;
    /* GCC lists all flags or none. With link-time optimisation each function has its own, and an
     * attribute can optimise one, which then has no need of a frame. */
    bool lists_flags = producer && g_str_has_prefix(producer, "GNU ") && strstr(producer, " -") &&
                       !g_str_has_prefix(producer, "GNU GIMPLE");
    if ((level || lists_flags) && makes_frame(graph) && !aligns_code(graph))
        return HD_BUILD_UNOPTIMISED_BY_FLAGS;
    return looks_unoptimised(graph) ? HD_BUILD_UNOPTIMISED_BY_CODE : HD_BUILD_OPTIMISED;
}
