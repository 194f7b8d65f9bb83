/* The clock of the wrappers, and the process's record, which has its rate. Signal-safe. */
#pragma once

#include "arch_cycles.h"
#include "core/format/io_records.h"
#include "core/os/clock.h"

/* 0 once the program has barred the counter, so that calls are counted but not timed. */
static inline uint64_t hd_io_cycles(void)
{
    return atomic_load_explicit(&hd_os_counter_is_barred, memory_order_relaxed) ? 0
                                                                                : hd_arch_cycles();
}

/* NULL when the segment is full. The record stays valid until a fork. */
hd_io_process_record *hd_io_cycles_start(void);

/* As the rate was last measured, for times under a second. */
uint64_t hd_io_cycles_in(uint64_t ns);

/* Measures the rate anew, over all the time since the start. */
void hd_io_calibrate(void);
