#include "host/attach/sample/stolen_time.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

hd_stolen_time hd_stolen_time_open(pid_t thread, uint64_t ran_ns)
{
    /* A clock counts the time in the kernel too, whatever it is told to leave out. */
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    return (hd_stolen_time){
        .clock = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC),
        .first_ran_ns = ran_ns};
}

void hd_stolen_time_close(hd_stolen_time *stolen)
{
    if (stolen->clock >= 0)
        close(stolen->clock);
}

void hd_stolen_time_read(hd_stolen_time *stolen)
{
    uint64_t count;
    if (stolen->clock >= 0 && read(stolen->clock, &count, sizeof count) == sizeof count)
        stolen->on_processor_ns = count;
}

uint64_t hd_stolen_time_take(hd_stolen_time *stolen, uint64_t ran_ns)
{
    uint64_t explained_ns = ran_ns - stolen->first_ran_ns + HD_COUNTING_LAG_NS + stolen->taken_ns;
    if (stolen->on_processor_ns <= explained_ns)
        return 0;
    stolen->taken_ns += stolen->on_processor_ns - explained_ns;
    return stolen->on_processor_ns - explained_ns;
}
