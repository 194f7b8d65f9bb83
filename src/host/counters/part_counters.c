/* Stores which counters the job had, and for how much of the time each was on the hardware. */
#include "core/format/counters.h"
#include "host/counters/stored_counters.h"
#include "host/merge/part.h"

#include <string.h>

static hd_records records_of(const hd_merged_process *merged)
{
    hd_records records = hd_segment_image_table(merged->image, HD_KIND_COUNTER, HD_OWNER_PROCESS,
                                                sizeof(hd_counter_record));
    records.count = MIN(records.count, HD_COUNTERS_MAX);
    return records;
}

/* A counter that counted nothing is a metric too. */
static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    hd_records records = records_of(merged);
    for (uint32_t i = 0; i < records.count; i++)
        hd_metrics_add(merge->job->metrics,
                       &((const hd_counter_record *)records.records)[i].metric);
}

static void *begin(hd_merge *merge)
{
    return merge->writer ? g_array_new(FALSE, TRUE, sizeof(hd_counter_use)) : NULL;
}

static void add(G_GNUC_UNUSED void *state, G_GNUC_UNUSED hd_merge *merge, hd_merged_process *merged)
{
    hd_records records = records_of(merged);
    for (uint32_t i = 0; i < records.count; i++)
        HD_BUFFER_PUT(merged->note, ((const hd_counter_record *)records.records)[i]);
}

static void collect(void *state, hd_merge *merge, G_GNUC_UNUSED const hd_merged_process *merged,
                    hd_buffer *note)
{
    while (hd_buffer_size(note)) {
        hd_counter_record record = *HD_BUFFER_TAKE(note, hd_counter_record);
        record.metric.name[sizeof record.metric.name - 1] = '\0';
        hd_counter_use use = {hd_metrics_find(merge->job->metrics, record.metric.name),
                              record.enabled_ns, record.running_ns};
        if (use.metric != HD_NO_METRIC)
            hd_counter_uses_add(state, &use);
    }
}

/* The words of a metric head every view of it, so they carry the mark. */
static void end(void *state, hd_merge *merge)
{
    g_autoptr(GArray) uses = state;
    for (guint i = 0; i < uses->len; i++) {
        const hd_counter_use *use = &g_array_index(uses, hd_counter_use, i);
        hd_metric *metric = &g_array_index(merge->job->metrics, hd_metric, use->metric);
        HD_WRITE_ROW(merge->writer, "counters", HD_INT(merge->step), HD_TEXT(metric->name),
                     HD_INT(use->enabled_ns), HD_INT(use->running_ns));
        if (!hd_counter_is_scaled(use))
            continue;
        g_snprintf(metric->words, sizeof metric->words, "%.54s (scaled)", metric->name);
        hd_job_notice(merge->job,
                      use->running_ns
                          ? "%s took turns on the hardware, so its counts are scaled up from a "
                            "part of the time.\n"
                            "Give fewer counters for exact ones."
                          : "%s never got a place on the hardware, so it counted nothing.\n"
                            "Give fewer counters.",
                      metric->name);
    }
}

const hd_part hd_part_counters = {.begin = begin,
                                  .add = add,
                                  .end = end,
                                  .sharing =
                                      &(const hd_sharing){.foresee = foresee, .collect = collect}};
