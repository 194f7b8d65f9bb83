/* The counters of a recording. Their counts are metrics like any other. */
#pragma once

#include "host/store/recording.h"

typedef struct {
    hd_metric_id metric;
    uint64_t enabled_ns, running_ns;
} hd_counter_use;

/* Adds to the entry of the same metric, or appends one. */
void hd_counter_uses_add(GArray *uses, const hd_counter_use *more);

static inline bool hd_counter_is_scaled(const hd_counter_use *use)
{
    return use->running_ns < use->enabled_ns - use->enabled_ns / 1000;
}

/* hd_counter_use, in the order in which they were asked for. */
GArray *hd_counters_read(hd_recording *recording, GError **error);
