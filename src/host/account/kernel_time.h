/* Samples say where a thread was in the kernel, and the kernel's own ticks say for how long. The
 * ticks decide, since getrusage and time(1) go by them, and they miss no rare visit. */
#pragma once

#include "core/format/kernel_ticks.h"
#include "host/model/costs.h"

/* Fits the values of `metric` in one thread's costs to its ticks. If those cover another period
 * than the costs do, as after a pause or a kill, the samples stand alone. */
void hd_fit_kernel_time(hd_costs *costs, hd_metric_id metric, const hd_kernel_ticks *ticks);
