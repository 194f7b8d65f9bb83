/* The costs of a recording, summed over ranks and threads. The table `costs` has the basic values,
 * which the job holds in memory, and `amounts` has each step's values of any further metric. */
#pragma once

#include "host/store/recording.h"
#include "host/store/writer.h"

/* Writes the further values of one step. */
void hd_sums_write(hd_writer *writer, uint32_t step, const hd_costs *sums);

/* The sums of all metrics of one kind. A step that is read alone has only exact ones. */
hd_costs *hd_sums_read(hd_recording *recording, hd_metric_kind kind, GError **error);

/* False for HD_NO_METRIC, and for a further metric that no path was charged. Kernel time is
 * measured in every run, so it may be 0. */
bool hd_sums_have(hd_recording *recording, hd_metric_id metric);
