#include "host/loops/decode/operands.h"

#include "core/format/register_samples.h"

#define LINE_BYTES 64
#define REACH_BACK 8
#define REACH_AHEAD 4
#define LEAST_WRITES 3

/* Integers in a vector register look like denormals, so only the instruction's own type counts. */
static uint32_t denormal_registers(const hd_instruction *at, const hd_vector_state *vectors)
{
    const uint16_t *masks = at->vector_bits ? vectors->denormal_any : vectors->denormal_first;
    return at->float_bits == 32 || at->float_bits == 64 ? masks[at->float_bits == 64] : 0;
}

guint hd_denormal_near(const hd_flow_graph *graph, const hd_sampled_registers *sample)
{
    uint32_t changed = 0;
    guint index = sample->instruction;
    for (int i = 0;
         i < REACH_BACK && (index = hd_flow_neighbour(graph, index, -1)) != HD_NO_INSTRUCTION;
         i++) {
        const hd_instruction *at = hd_flow_instruction(graph, index);
        if (denormal_registers(at, &sample->vectors) & (at->vector_writes | at->factors) & ~changed)
            return index;
        changed |= at->vector_writes;
    }
    changed = 0;
    index = sample->instruction;
    for (int i = 0; i < REACH_AHEAD && index != HD_NO_INSTRUCTION; i++) {
        const hd_instruction *at = hd_flow_instruction(graph, index);
        if (denormal_registers(at, &sample->vectors) & at->factors & ~changed)
            return index;
        changed |= at->vector_writes;
        index = hd_flow_neighbour(graph, index, 1);
    }
    return HD_NO_INSTRUCTION;
}

static void add_write(const hd_flow_graph *graph, hd_sampled_write write, uint32_t changed,
                      GArray *writes)
{
    const hd_access *access = &hd_flow_instruction(graph, write.instruction)->access;
    write.size = access->size;
    if (access->writes && hd_access_address(access, write.sample->values, ~changed,
                                            write.sample->bias, &write.address))
        g_array_append_val(writes, write);
}

void hd_add_writes_near(const hd_flow_graph *graph, guint function,
                        const hd_sampled_registers *sample, GArray *writes)
{
    hd_sampled_write write = {
        .sample = sample, .function = function, .instruction = sample->instruction};
    uint32_t changed = 0;
    for (int i = 0; i < REACH_AHEAD && write.instruction != HD_NO_INSTRUCTION; i++) {
        add_write(graph, write, changed, writes);
        changed |= hd_flow_instruction(graph, write.instruction)->writes;
        write.instruction = hd_flow_neighbour(graph, write.instruction, 1);
    }
    changed = 0;
    write.instruction = hd_flow_neighbour(graph, sample->instruction, -1);
    for (int i = 0; i < REACH_BACK && write.instruction != HD_NO_INSTRUCTION; i++) {
        changed |= hd_flow_instruction(graph, write.instruction)->writes;
        add_write(graph, write, changed, writes);
        write.instruction = hd_flow_neighbour(graph, write.instruction, -1);
    }
}

static int by_line(const void *a, const void *b)
{
    const hd_sampled_write *first = a, *second = b;
    if (first->sample->process != second->sample->process)
        return first->sample->process < second->sample->process ? -1 : 1;
    uint64_t one = first->address / LINE_BYTES, other = second->address / LINE_BYTES;
    return (one > other) - (one < other);
}

typedef struct {
    uint64_t bytes, first_ns, last_ns;
    guint samples;
    const hd_sampled_registers *latest;
} writer;

static void mark_line(hd_sampled_write *first, const hd_sampled_write *end)
{
    writer writers[HD_REGISTER_SAMPLED_THREADS] = {0};
    for (const hd_sampled_write *write = first; write < end; write++) {
        writer *own = &writers[write->sample->thread % HD_REGISTER_SAMPLED_THREADS];
        own->bytes |= UINT64_MAX >> (LINE_BYTES - write->size) << write->address % LINE_BYTES;
        own->first_ns =
            own->samples ? MIN(own->first_ns, write->sample->time_ns) : write->sample->time_ns;
        own->last_ns = MAX(own->last_ns, write->sample->time_ns);
        own->samples += own->latest != write->sample;
        own->latest = write->sample;
    }
    for (hd_sampled_write *write = first; write < end; write++) {
        const writer *own = &writers[write->sample->thread % HD_REGISTER_SAMPLED_THREADS];
        for (const writer *other = writers; other < writers + G_N_ELEMENTS(writers); other++)
            write->is_falsely_shared |=
                other->samples >= LEAST_WRITES && !(other->bytes & own->bytes) &&
                other->first_ns < write->sample->time_ns && write->sample->time_ns < other->last_ns;
    }
}

void hd_mark_false_sharing(GArray *writes)
{
    g_array_sort(writes, by_line);
    hd_sampled_write *all = (hd_sampled_write *)writes->data;
    for (guint start = 0, end = 0; start < writes->len; start = end) {
        while (end < writes->len && by_line(&all[start], &all[end]) == 0)
            end++;
        if (end - start > LEAST_WRITES)
            mark_line(all + start, all + end);
    }
}
