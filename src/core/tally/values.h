/* A process's values of the metrics beyond the basic ones. A metric takes room in the segment from
 * its first use, and its descriptor must last as long as the process. Signal-safe and lock-free. */
#pragma once

#include "core/tally/totals.h"

typedef struct {
    hd_table descriptors;
    const hd_metric *_Atomic metrics[HD_METRIC_SLOTS];
    hd_table exact[HD_METRIC_SLOTS];
} hd_values;

void hd_values_init(hd_values *values, hd_segment *segment);

/* Both give NULL when the segment or the slots are full. */
_Atomic uint64_t *hd_values_exact(hd_values *values, const hd_metric *metric, hd_node_id path);
/* The value that goes with the total at `index`, for whoever may write `totals`. */
uint64_t *hd_values_sampled(hd_values *values, const hd_metric *metric, hd_totals *totals,
                            uint32_t index);
