/* A thread's counters signal it after each so many events, and the sample claims those. The monitor
 * holds the descriptors, and its readings make the sums exact. Signal-safe. */
#pragma once

#include "core/format/counters.h"
#include "inject/runtime/service.h"

typedef struct {
    _Atomic int descriptor;           /* plus one, or 0 */
    _Atomic uint64_t weight, counted; /* scaled: one period, and all as of the last reading */
    _Atomic uint64_t wanted_period;
    _Atomic bool is_period_new; /* The kernel may then signal at the very next event. */

    /* The monitor's. */
    uint64_t period;
    hd_perf_reading reading;

    /* Under the thread's lock. */
    uint64_t claimed;

    /* The handler's. */
    uint64_t batch_start_ns;
    uint32_t signals;
} hd_thread_counter;

typedef struct {
    _Atomic int tid; /* for which they were opened, or 0 */
    int signal;
    uint64_t read_at_cpu_ns;
    hd_thread_counter each[HD_COUNTERS_MAX];
} hd_thread_counters;

typedef struct {
    hd_storage_key key; /* of each thread's hd_thread_counters */
    hd_counter counters[HD_COUNTERS_MAX];
    hd_metric metrics[HD_COUNTERS_MAX];
    uint32_t count;
    _Atomic bool has_no_monitor, wants_settling;
} hd_process_counters;

extern hd_process_counters hd_counting;

static inline uint64_t hd_counter_owed(const hd_thread_counter *counter)
{
    uint64_t counted = counter->counted;
    return counted - HD_MIN(counter->claimed, counted);
}

/* The counter that has raised a signal with this descriptor, or NULL. */
hd_thread_counter *hd_counter_signalled(hd_thread *self, int descriptor);

/* With the thread's lock held, and its tracer made. */
void hd_counter_sample(hd_thread *self, hd_thread_counter *counter, const void *context);

/* Each waits for the monitor: to open the thread's counters, or to charge all that is owed. */
void hd_counters_await_opening(hd_thread *self);
void hd_counters_await_settling(hd_ending ending);
