/* The table `monitor_times`: for each process, the processor time of heddle's own thread in it. */
#pragma once

#include "host/model/rank_set.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

void hd_monitor_time_write(hd_writer *writer, uint32_t step, int32_t rank, uint64_t cpu_ns);

/* The sum over `ranks`, or over all for NULL. 0 if none was measured. */
uint64_t hd_monitor_time_read(hd_recording *recording, const hd_rank_set *ranks);
