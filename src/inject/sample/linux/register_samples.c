/* Signal-safe. */
#include "inject/sample/linux/register_samples.h"

#include "core/base/hash.h"
#include "core/format/register_samples.h"
#include "inject/runtime/process.h"

#include <string.h>

/* A thread with less work is not worth a table. */
#define LEAST_WORK_NS (20 * HD_MILLISECOND)

typedef struct {
    hd_table table;
    uint64_t offered_ns;
} reservoir;

static hd_storage_key key = {.size = sizeof(reservoir)};

static hd_register_sample_record *draw_record(reservoir *own, uint32_t thread, uint64_t weight_ns)
{
    if (!own->table.segment)
        hd_table_init(&own->table, hd_process_segment(), HD_KIND_REGISTER_SAMPLE, thread,
                      sizeof(hd_register_sample_record), HD_REGISTER_SAMPLES);
    if (own->table.count < HD_REGISTER_SAMPLES)
        return hd_table_append(&own->table, 1, NULL);
    uint64_t index = hd_hash_pair(own->offered_ns, thread) % own->offered_ns / weight_ns;
    return index < HD_REGISTER_SAMPLES ? hd_table_reach(&own->table, (uint32_t)index) : NULL;
}

void hd_register_samples_offer(hd_thread *self, const hd_registers *registers, const void *context,
                               uint64_t now_ns, uint64_t weight_ns)
{
    reservoir *own =
        self->number < HD_REGISTER_SAMPLED_THREADS ? hd_thread_storage(self, &key) : NULL;
    if (!own || weight_ns == 0 || (own->offered_ns += weight_ns) < LEAST_WORK_NS)
        return;
    hd_register_sample_record *record = draw_record(own, self->number, weight_ns);
    if (!record)
        return;
    record->frame = hd_process_frame_at(hd_registers_pc(registers));
    record->time_ns = now_ns;
    record->vectors = hd_context_vector_state(context);
    record->pc = hd_registers_pc(registers);
    memcpy(record->values, registers->value,
           HD_MIN(sizeof record->values, sizeof registers->value));
}
