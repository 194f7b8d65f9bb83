/* Stores each process's memory: its peak and limit, its faults, and its size over time. */
#include "core/metrics/list.h"
#include "host/memory/stored_memory.h"
#include "host/merge/part.h"

static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    hd_memory_history history;
    hd_memory_history_read(merged->image, merge->naming, &history);
}

static hd_id costliest_path(const hd_merge *merge, const GArray *threads, const hd_metric *metric)
{
    hd_metric_id id = hd_metrics_find(merge->job->metrics, metric->name);
    hd_id path = 0;
    uint64_t most = 0;
    for (guint t = 0; t < threads->len; t++) {
        const hd_costs *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; id < costs->width && i < costs->len; i++) {
            const hd_cost *cost = hd_cost_at(costs, i);
            if (hd_cost_values(cost)[id] > most) {
                most = hd_cost_values(cost)[id];
                path = cost->path;
            }
        }
    }
    return path;
}

static void add(G_GNUC_UNUSED void *state, hd_merge *merge, hd_merged_process *merged)
{
    const hd_memory_record *record = hd_memory_record_of(merged->image);
    if (!record)
        return;
    const hd_memory_limit_record *limit = hd_memory_limit_of(merged->image);
    hd_memory_history history;
    hd_memory_history_read(merged->image, merge->naming, &history);
    hd_memory_use use = {
        .peak_bytes = record->peak_bytes,
        .swapped_bytes = record->swapped_bytes,
        .fallen_bytes = record->fallen_bytes,
        .faults = record->faults,
        .major_faults = record->major_faults,
        .page_bytes = record->page_bytes,
        .kernel_ns = record->kernel_ns,
        .filling_ns = record->filling_ns,
        .refault_ns = record->refault_ns,
        .refault_path = costliest_path(merge, merged->threads,
                                       record->refault_ns ? &hd_metric_refault : &hd_metric_faults),
        .limit = limit ? limit->limit : (hd_memory_limit){0},
        .steady = hd_steady_growth(merge->job->paths, &history)};
    g_autoptr(GByteArray) packed = hd_memory_history_pack(&history);
    HD_BUFFER_PUT(merged->note, use);
    hd_buffer_put_block(merged->note, packed->data, packed->len);
}

static void collect(G_GNUC_UNUSED void *state, hd_merge *merge, const hd_merged_process *merged,
                    hd_buffer *note)
{
    const hd_memory_use *use = HD_BUFFER_TAKE(note, hd_memory_use);
    hd_memory_write(merge->writer, merge->step, merged->index, use, hd_buffer_take_block(note));
}

const hd_part hd_part_memory = {
    .add = add, .sharing = &(const hd_sharing){.foresee = foresee, .collect = collect}};
