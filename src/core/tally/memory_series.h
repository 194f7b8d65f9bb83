/* A process's memory over time: a fixed number of periods that double in length when they run out.
 * Signal-safe. One writer at a time. */
#pragma once

#include "core/format/memory.h"

/* Adds what a reading found at `now_ns` to HD_MEMORY_PERIODS adjacent periods. */
void hd_memory_series_add(hd_memory_period *periods, uint64_t *period_ns, uint64_t now_ns,
                          hd_memory_period reading);
