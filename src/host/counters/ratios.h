/* Figures that follow from two counters, such as instructions per cycle. */
#pragma once

#include "host/counters/stored_counters.h"
#include "host/util/figures.h"

typedef struct {
    hd_metric_id above, below;
    double scale;
    bool is_share;
    char key[96];     /* in JSON: "instructions_per_cycle", "cache_miss_rate" */
    char title[96];   /* "instructions per cycle", "cache miss rate" */
    char heading[96]; /* of a column: "IPC", "cache miss%" */
} hd_ratio;

/* All that the hd_counter_use in `uses` give. */
GArray *hd_ratios_of(const hd_metrics *metrics, const GArray *uses);

/* Negative if the divisor is 0. */
double hd_ratio_value(const hd_ratio *ratio, uint64_t above, uint64_t below);
hd_figure hd_ratio_figure(const hd_ratio *ratio, uint64_t above, uint64_t below);
