/* What a sample's registers show of the instructions just around it. A tick lands a little after
 * the slow one, whose operands are mostly still there. */
#pragma once

#include "host/loops/decode/samples.h"

/* The floating-point instruction that had a denormal operand or result, or HD_NO_INSTRUCTION. */
guint hd_denormal_near(const hd_flow_graph *graph, const hd_sampled_registers *sample);

typedef struct {
    const hd_sampled_registers *sample;
    guint function, instruction;
    uint64_t address;
    uint8_t size;
    bool is_falsely_shared;
} hd_sampled_write;

/* Appends an hd_sampled_write for each store whose address the registers give. */
void hd_add_writes_near(const hd_flow_graph *graph, guint function,
                        const hd_sampled_registers *sample, GArray *writes);

/* Marks the writes to a cache line in which another thread was writing other bytes, both before and
 * after. It reorders them. */
void hd_mark_false_sharing(GArray *writes);
