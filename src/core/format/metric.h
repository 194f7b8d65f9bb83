/* A metric is something that a call path can be charged. Its descriptor holds no pointer, so the
 * same bytes serve in a segment, between the workers of a merge, and for a metric that is made up
 * at run time. heddle's own descriptors are in core/metrics. */
#pragma once

#include <stdint.h>

typedef enum {
    HD_UNIT_NANOSECONDS,
    HD_UNIT_BYTES,
    HD_UNIT_COUNT,
} hd_unit;

typedef enum {
    HD_METRIC_SAMPLED, /* kept by thread, logical and physical path and state, with a time axis */
    HD_METRIC_EXACT,   /* kept by process and logical path, for the whole run */
} hd_metric_kind;

/* The texts are printable ASCII. */
typedef struct {
    char name[64];   /* for --metric, in lower case */
    char words[64];  /* what a report calls it, such as "peak heap" */
    char source[96]; /* completes "That metric comes from" */
    hd_unit unit;
    hd_metric_kind kind;
} hd_metric;

/* Every run has the basic metrics. They are the first in each vector of values. */
enum {
    HD_METRIC_TIME,
    HD_METRIC_CPU,
    HD_METRIC_IDLE, /* the idleness of others that a path caused */
    HD_METRIC_SAMPLES,
    HD_BASIC_METRICS
};
#define HD_BASIC_VALUES                                 \
    union {                                             \
        struct {                                        \
            uint64_t time_ns, cpu_ns, idle_ns, samples; \
        };                                              \
        uint64_t values[HD_BASIC_METRICS];              \
    }
