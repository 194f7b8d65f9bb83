/* The recording's quantities: `amounts` has each path's sum over each step, and `process_amounts`
 * each process's own. In memory an amount is an hd_cost whose time_ns is in the metric's unit. */
#pragma once

#include "host/model/metric.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

void hd_amounts_write_process(hd_writer *writer, hd_metric metric, uint32_t process,
                              const GArray *costs);
void hd_amounts_write_sum(hd_writer *writer, hd_metric metric, uint32_t step, hd_id path,
                          uint64_t amount);

/* The hd_cost array of the job, with an element for each step and path. It is empty if the quantity
 * was not measured. */
GArray *hd_amounts_read_sums(hd_recording *recording, hd_metric metric, GError **error);

/* An hd_thread_profile array with one element, which has all of the process's amounts. */
GArray *hd_amounts_read_process(hd_recording *recording, hd_metric metric, uint32_t process,
                                GError **error);

bool hd_amounts_exist(hd_recording *recording, hd_metric metric);

static inline hd_cost hd_amount_cost(hd_id path, uint64_t amount)
{
    return (hd_cost){.path = path, .physical = path, .state = HD_STATE_WORK, .time_ns = amount};
}
