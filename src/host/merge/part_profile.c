/* Each thread's totals and timeline, and the notices of its process. */
#include "host/merge/checkpoint_index.h"
#include "host/merge/part.h"
#include "host/store/thread_codec.h"

#include <string.h>

#define LARGEST_BLOCK_BYTES (16 << 20)

static hd_records totals_of(hd_segment_image *image, uint32_t thread)
{
    return hd_segment_image_table(image, HD_KIND_TOTAL, thread, sizeof(hd_total_record));
}

static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    uint32_t threads = hd_segment_image_threads(merged->image).count;
    for (uint32_t number = 0; number < threads; number++) {
        hd_records totals = totals_of(merged->image, number);
        for (uint32_t i = 0; i < totals.count; i++) {
            const hd_total_record *total = (const hd_total_record *)totals.records + i;
            if (!hd_total_is_charged(total))
                continue;
            hd_naming_path(merge->naming, total->path);
            hd_naming_path(merge->naming, total->physical);
        }
    }
}

/* Returns whether any time went to paths that the tree had no room for. */
static bool add_costs(hd_merge *merge, hd_segment_image *image, uint32_t number, hd_costs *costs)
{
    hd_records totals = totals_of(image, number);
    guint used = 0;
    bool has_other_paths = false;
    hd_costs_resize(costs, totals.count);
    for (uint32_t i = 0; i < totals.count; i++) {
        const hd_total_record *total = (const hd_total_record *)totals.records + i;
        if (!hd_total_is_charged(total))
            continue;
        used = i + 1;
        has_other_paths |= (total->path & HD_NODE_OTHER) != 0;
        hd_cost *cost = hd_cost_at(costs, i);
        cost->path = hd_naming_path(merge->naming, total->path);
        cost->physical = hd_naming_path(merge->naming, total->physical);
        cost->state = total->state;
        memcpy(cost->values, total->values, sizeof cost->values);
        cost->cpu_ns = MIN(cost->cpu_ns, cost->time_ns);
    }
    hd_costs_resize(costs, used);
    return has_other_paths;
}

static void add_bins(hd_segment_image *image, uint32_t number, hd_thread_profile *thread)
{
    hd_records bins = hd_segment_image_table(image, HD_KIND_BIN, number, sizeof(hd_bin_record));
    guint used = 0;
    g_array_set_size(thread->bins, thread->bin_ns ? MIN(bins.count, HD_TIMELINE_BINS) : 0);
    for (uint32_t i = 0; i < thread->bins->len; i++) {
        const hd_bin_record *bin = (const hd_bin_record *)bins.records + i;
        if (!bin->filled || bin->total >= thread->costs->len ||
            !hd_cost_at(thread->costs, bin->total)->path)
            continue;
        used = i + 1;
        g_array_index(thread->bins, hd_bin_record, i) = *bin;
    }
    g_array_set_size(thread->bins, used);
}

static hd_thread_profile *add_thread(hd_merge *merge, hd_merged_process *merged,
                                     const hd_thread_record *record)
{
    hd_process *process = merged->process;
    hd_thread_profile *thread = hd_thread_profiles_add(merged->threads, merge->job->costs->width);
    thread->flags = record->flags;
    if (process->start_ns + record->origin_ns < HD_ORIGIN_NS_LIMIT &&
        record->bin_ns < HD_BIN_NS_LIMIT) {
        thread->origin_ns = process->start_ns + record->origin_ns;
        thread->bin_ns = record->bin_ns;
    }

    if (!(record->flags & HD_THREAD_MPI_HELPER))
        process->threads += (uint32_t)record->started;
    process->samples.total += record->samples;
    process->samples.complete += MIN(record->complete, record->samples);
    process->samples.lost += record->lost;
    process->own_ns += record->own_ns;
    return thread;
}

static void note_notices(GByteArray *note, hd_segment_image *image, bool has_other_paths)
{
    hd_records notices =
        hd_segment_image_table(image, HD_KIND_NOTICE, HD_OWNER_PROCESS, sizeof(hd_text_id));
    for (uint32_t i = 0; i < notices.count; i++) {
        const char *text = hd_segment_image_text(image, ((const hd_text_id *)notices.records)[i]);
        if (*text)
            hd_buffer_put_text(note, text);
    }
    const hd_segment_header *header = hd_segment_image_header(image);
    if (header->rank >= HD_RANKS_MAX || header->ranks > HD_RANKS_MAX)
        hd_buffer_put_text(note, "the job has over 16,777,216 ranks, and the further ones count as "
                                 "outside the ranks.\nThe figures are those of the others.");
    if (header->starved && header->used > HD_SEGMENT_BYTES - LARGEST_BLOCK_BYTES)
        hd_buffer_put_text(note,
                           "a process filled the 512 MB that heddle keeps for it, so timelines "
                           "have gaps and some time may show as [other].\n"
                           "Each thread takes 35 kB of that, and more with many call paths.");
    else if (header->starved)
        hd_buffer_put_text(
            note, "shared memory ran out during the run, so some time shows as [other].\n"
                  "Make room in /dev/shm, or set HEDDLE_LIVE_DIR to another node-local folder.");
    else if (has_other_paths)
        hd_buffer_put_text(
            note, "a process had more call paths than heddle keeps, so the time of the later ones "
                  "shows as [other], below their nearest known caller.\n"
                  "A lower --rate, or heddle_pause around what does not matter, leaves more room.");
}

static void add(G_GNUC_UNUSED void *state, hd_merge *merge, hd_merged_process *merged)
{
    hd_records threads = hd_segment_image_threads(merged->image);
    bool has_other_paths = false;
    for (uint32_t number = 0; number < threads.count; number++) {
        hd_thread_profile *thread =
            add_thread(merge, merged, (const hd_thread_record *)threads.records + number);
        has_other_paths |= add_costs(merge, merged->image, number, thread->costs);
        add_bins(merged->image, number, thread);
    }
    hd_records monitor = hd_segment_image_table(merged->image, HD_KIND_MONITOR_TIME,
                                                HD_OWNER_PROCESS, sizeof(uint64_t));
    merged->process->monitor_ns = monitor.count ? *(const uint64_t *)monitor.records : 0;
    note_notices(merged->note, merged->image, has_other_paths);
}

static void collect(G_GNUC_UNUSED void *state, hd_merge *merge,
                    G_GNUC_UNUSED const hd_merged_process *merged, hd_buffer *note)
{
    while (hd_buffer_size(note))
        hd_job_notice(merge->job, "%s", hd_buffer_take_text(note));
}

const hd_part hd_part_profile = {
    .add = add, .sharing = &(const hd_sharing){.foresee = foresee, .collect = collect}};
