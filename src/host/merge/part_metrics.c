/* Fills in each process's values of the metrics beyond the basic ones. */
#include "host/merge/part.h"

/* Both readers only name the paths if `id` is HD_NO_METRIC. */
static void read_exact(hd_merge *merge, const hd_merged_process *merged, uint32_t slot,
                       hd_metric_id id)
{
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_VALUES(slot), HD_OWNER_PROCESS,
                                              sizeof(hd_exact_record));
    for (uint32_t i = 0; i < 2 * table.count; i++) {
        const hd_exact_record *record = (const hd_exact_record *)table.records + i / 2;
        uint64_t value = i % 2 ? record->other : record->own;
        hd_id path = value ? hd_naming_path(merge->naming, i / 2 | (i % 2 ? HD_NODE_OTHER : 0)) : 0;
        if (path && id != HD_NO_METRIC)
            hd_cost_values(hd_costs_sum_for(merged->exact, path, path, HD_STATE_WORK))[id] += value;
    }
}

static void read_sampled(hd_merge *merge, const hd_merged_process *merged, uint32_t slot,
                         hd_metric_id id, uint32_t thread)
{
    hd_records table =
        hd_segment_image_table(merged->image, HD_KIND_VALUES(slot), thread, sizeof(uint64_t));
    hd_records totals =
        hd_segment_image_table(merged->image, HD_KIND_TOTAL, thread, sizeof(hd_total_record));
    for (uint32_t i = 0; i < MIN(table.count, totals.count); i++) {
        uint64_t value = ((const uint64_t *)table.records)[i];
        const hd_total_record *total = (const hd_total_record *)totals.records + i;
        if (!value || total->state >= HD_STATE_COUNT)
            continue;
        hd_id path = hd_naming_path(merge->naming, total->path),
              physical = hd_naming_path(merge->naming, total->physical);
        if (id == HD_NO_METRIC)
            continue;
        /* A total that has no time has no cost yet. */
        hd_costs *costs = g_array_index(merged->threads, hd_thread_profile, thread).costs;
        hd_costs_resize(costs, MAX(costs->len, i + 1));
        hd_cost *cost = hd_cost_at(costs, i);
        cost->path = path;
        cost->physical = physical;
        cost->state = total->state;
        hd_cost_values(cost)[id] += value;
    }
}

/* During the survey this also adds the metrics to the job's, on whose ids the workers then agree.
 */
static void read_metrics(hd_merge *merge, const hd_merged_process *merged)
{
    hd_metrics *metrics = merge->job->metrics;
    const hd_metric *used[HD_METRIC_SLOTS];
    hd_segment_image_metrics(merged->image, used);
    for (uint32_t slot = 0; slot < HD_METRIC_SLOTS; slot++) {
        if (!used[slot])
            continue;
        hd_metric_id id = HD_NO_METRIC;
        if (!merged->threads)
            hd_metrics_add(metrics, used[slot]);
        else if ((id = hd_metrics_find(metrics, used[slot]->name)) == HD_NO_METRIC ||
                 id < HD_BASIC_METRICS || hd_metric_at(metrics, id)->kind != used[slot]->kind)
            continue;
        if (used[slot]->kind == HD_METRIC_EXACT) {
            read_exact(merge, merged, slot, id);
            continue;
        }
        uint32_t threads = hd_segment_image_threads(merged->image).count;
        for (uint32_t thread = 0; thread < threads; thread++)
            read_sampled(merge, merged, slot, id, thread);
    }
}

static void add(G_GNUC_UNUSED void *state, hd_merge *merge, hd_merged_process *merged)
{
    read_metrics(merge, merged);
}

const hd_part hd_part_metrics = {.add = add,
                                 .sharing = &(const hd_sharing){.foresee = read_metrics}};
