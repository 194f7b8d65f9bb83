/* Signal-safe. */
#include "inject/io/cycles.h"

#include "core/base/attributes.h"
#include "core/os/clock.h"
#include "inject/runtime/process.h"

#define TRIES 3

typedef struct {
    uint64_t cycles, ns;
} instant;

static hd_table table;
static hd_io_process_record *record;
static instant start;

/* The thread may be preempted between two readings, so this keeps the closest of a few. */
static instant read_both(void)
{
    instant best = {0};
    uint64_t least_gap = UINT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        uint64_t before = hd_io_cycles(), ns = hd_os_now_ns(), gap = hd_io_cycles() - before;
        if (gap < least_gap)
            best = (instant){before + gap / 2, ns};
        least_gap = HD_MIN(gap, least_gap);
    }
    return best;
}

hd_io_process_record *hd_io_cycles_start(void)
{
    hd_table_init(&table, hd_process_segment(), HD_KIND_IO_PROCESS, HD_OWNER_PROCESS,
                  sizeof *record, 1);
    start = read_both();
    return record = hd_table_reach(&table, 0);
}

uint64_t hd_io_cycles_in(uint64_t ns)
{
    return record ? record->cycles_per_second * ns / HD_SECOND : 0;
}

void hd_io_calibrate(void)
{
    instant now = read_both();
    if (record && now.ns > start.ns && now.cycles > start.cycles)
        record->cycles_per_second = (uint64_t)((double)(now.cycles - start.cycles) /
                                               (double)(now.ns - start.ns) * HD_SECOND);
}
