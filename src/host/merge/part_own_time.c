/* The time that heddle's own thread took in each process. */
#include "host/merge/part.h"
#include "host/store/monitor_times.h"

static void add(G_GNUC_UNUSED void *state, G_GNUC_UNUSED hd_merge *merge, hd_merged_process *merged)
{
    hd_records table = hd_segment_image_table(merged->image, HD_KIND_MONITOR_TIME, HD_OWNER_PROCESS,
                                              sizeof(uint64_t));
    if (table.count > 0)
        hd_buffer_put_number(merged->note, *(const uint64_t *)table.records);
}

static void collect(G_GNUC_UNUSED void *state, hd_merge *merge, const hd_merged_process *merged,
                    hd_buffer *note)
{
    hd_monitor_time_write(merge->writer, merge->step, merged->process->rank,
                          hd_buffer_take_number(note));
}

const hd_part hd_part_own_time = {.add = add, .sharing = &(const hd_sharing){.collect = collect}};
