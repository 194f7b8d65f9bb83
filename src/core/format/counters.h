/* The counters of `heddle run --counters`. The host looks their names up, and passes them on in a
 * variable. Signal-safe. */
#pragma once

#include "core/base/string_builder.h"
#include "core/format/metric.h"
#include "core/format/segment.h"
#include "core/os/perf_events.h"

#define HD_VARIABLE_EVENTS "HEDDLE_EVENTS"
#define HD_COUNTERS_MAX 12

typedef struct {
    char name[sizeof((hd_metric *)0)->name];
    hd_perf_event event;
    uint64_t first_period; /* 0 for one that is only counted, and has no place */
    bool is_clock;
} hd_counter;

/* Adds a counter to the variable's value. */
#define HD_COUNTER_TEXT_MAX 192
void hd_counter_append(hd_string_builder *text, const hd_counter *counter);

/* Reads the next one, and moves past it. False at the end. */
bool hd_counter_read(const char **text, hd_counter *counter);

hd_metric hd_counter_metric(const hd_counter *counter);

/* A record for each counter, summed over the process's threads. */
#define HD_KIND_COUNTER HD_KIND('C', 'N', 'T', 'R')
typedef struct {
    hd_metric metric;
    uint64_t enabled_ns, running_ns;
} hd_counter_record;
