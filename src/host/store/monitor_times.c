#include "host/store/monitor_times.h"

#include "host/store/steps.h"

void hd_monitor_time_write(hd_writer *writer, uint32_t step, int32_t rank, uint64_t cpu_ns)
{
    HD_WRITE_ROW(writer, "monitor_times", HD_INT(rank), HD_INT(cpu_ns), HD_INT(step));
}

typedef struct {
    const hd_rank_set *ranks;
    uint64_t sum_ns;
} reading;

static bool read_row(sqlite3_stmt *row, void *context)
{
    reading *read = context;
    if (!read->ranks || hd_rank_set_contains(read->ranks, sqlite3_column_int(row, 0)))
        read->sum_ns += hd_column_count(row, 1);
    return true;
}

uint64_t hd_monitor_time_read(hd_recording *recording, const hd_rank_set *ranks)
{
    reading read = {.ranks = ranks};
    hd_each_row_of_steps(recording, "SELECT rank, cpu_ns FROM monitor_times WHERE" HD_IN_STEPS,
                         read_row, &read);
    return read.sum_ns;
}
