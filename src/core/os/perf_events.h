/* Counts one thread's events with perf_event_open. Only on Linux. Signal-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t type;
    uint64_t config[3];
    bool in_user_code, in_kernel;
} hd_perf_event;

/* Returns a descriptor, or a negative error number. Unless `period` is 0, the thread gets
 * any `signal` after each so many events. A `tid` of 0 is the caller. */
int hd_perf_event_open(const hd_perf_event *event, int tid, uint64_t period, int signal);
void hd_perf_event_set_period(int descriptor, uint64_t period);

/* An event runs for less time than it is enabled if it must take turns on the hardware. */
typedef struct {
    uint64_t count, enabled_ns, running_ns;
} hd_perf_reading;

bool hd_perf_event_read(int descriptor, hd_perf_reading *reading);

/* What `count` stands for, had the event run all along. */
static inline uint64_t hd_perf_scaled(const hd_perf_reading *reading, uint64_t count)
{
    return reading->running_ns == 0 || reading->running_ns >= reading->enabled_ns
               ? count
               : (uint64_t)((double)count * (double)reading->enabled_ns /
                            (double)reading->running_ns);
}
