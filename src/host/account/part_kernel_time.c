/* Gives each thread as much kernel time as the kernel counted for it. */
#include "core/metrics/list.h"
#include "host/account/kernel_time.h"
#include "host/merge/part.h"

static hd_records ticks_of(const hd_merged_process *merged)
{
    return hd_segment_image_table(merged->image, HD_KIND_KERNEL_TICKS, HD_OWNER_PROCESS,
                                  sizeof(hd_kernel_ticks_record));
}

/* A job has the metric even if no sample found it in the kernel, since that too was measured. */
static void foresee(hd_merge *merge, const hd_merged_process *merged)
{
    if (ticks_of(merged).count)
        hd_metrics_add(merge->job->metrics, &hd_metric_kernel);
}

static void add(G_GNUC_UNUSED void *state, hd_merge *merge, hd_merged_process *merged)
{
    hd_metric_id metric = hd_metrics_find(merge->job->metrics, hd_metric_kernel.name);
    hd_records table = ticks_of(merged);
    const hd_kernel_ticks_record *records = table.records;
    for (guint t = 0; metric < merge->job->costs->width && t < merged->threads->len; t++)
        hd_fit_kernel_time(g_array_index(merged->threads, hd_thread_profile, t).costs, metric,
                           t < table.count ? &records[t].sum : &(hd_kernel_ticks){0});
}

const hd_part hd_part_kernel_time = {.add = add,
                                     .sharing = &(const hd_sharing){.foresee = foresee}};
