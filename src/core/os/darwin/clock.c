#include "core/os/clock.h"

#include "core/base/attributes.h"
#include "core/os/darwin/calls.h"
#include "core/os/darwin/mach_thread.h"

#include <time.h>

_Atomic bool hd_os_counter_is_barred;

/* Like Linux's monotonic clock, this one stops while the machine sleeps. */
uint64_t hd_os_now_ns(void)
{
    return clock_gettime_nsec_np(CLOCK_UPTIME_RAW);
}

uint64_t hd_os_coarse_now_ns(void)
{
    return clock_gettime_nsec_np(CLOCK_UPTIME_RAW_APPROX);
}

void hd_os_read_clocks_directly(void)
{
}

void hd_os_bar_counter(void)
{
    hd_os_counter_is_barred = true;
}

uint64_t hd_os_epoch_ns(void)
{
    return clock_gettime_nsec_np(CLOCK_REALTIME);
}

bool hd_os_thread_cpu_ns(int tid, uint64_t *cpu_ns)
{
    hd_mach_thread_status status = hd_mach_thread_status_of(tid);
    if (status.exists)
        *cpu_ns = status.cpu_ns;
    return status.exists;
}

uint64_t hd_os_process_cpu_ns(void)
{
    return clock_gettime_nsec_np(CLOCK_PROCESS_CPUTIME_ID);
}

void hd_os_sleep(uint64_t duration_ns)
{
    HD_KEEP_ERRNO;
    nanosleep(
        &(struct timespec){(time_t)(duration_ns / HD_SECOND), (long)(duration_ns % HD_SECOND)},
        NULL);
}

bool hd_os_thread_ticked_time(__attribute__((unused)) int tid,
                              __attribute__((unused)) hd_ticked_time *time)
{
    return false;
}
