/* Keeps the process's memory in its segment: the peak, the series over time, and the limit.
 * Signal-safe. */
#pragma once

#include "core/format/segment.h"

/* `slurm_bytes` is from hd_slurm_memory_bytes. */
void hd_memory_readings_start(uint64_t slurm_bytes);

/* A service's hooks `tick` and `process_end`. */
void hd_memory_readings_tick(uint64_t elapsed_ns);
void hd_memory_readings_end(hd_ending ending);

/* At a crash. The argument is from hd_failed_allocation_age_ns. */
void hd_memory_note_crash(uint64_t failed_allocation_ns);
