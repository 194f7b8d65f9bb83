#include "core/os/perf_events.h"

#include "core/os/file.h"
#include "core/os/linux/syscall.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

static long signal_thread(int descriptor, int tid, int signal)
{
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    long result = HD_SYSCALL(fcntl, descriptor, F_SETOWN_EX, &owner);
    if (result == 0)
        result = HD_SYSCALL(fcntl, descriptor, F_SETSIG, signal);
    return result == 0 ? HD_SYSCALL(fcntl, descriptor, F_SETFL, O_ASYNC) : result;
}

int hd_perf_event_open(const hd_perf_event *event, int tid, uint64_t period, int signal)
{
    bool is_everywhere = event->in_user_code && event->in_kernel;
    struct perf_event_attr request = {.type = event->type,
                                      .size = sizeof request,
                                      .config = event->config[0],
                                      .config1 = event->config[1],
                                      .config2 = event->config[2],
                                      .sample_period = period,
                                      .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                     PERF_FORMAT_TOTAL_TIME_RUNNING,
                                      .exclude_user = !event->in_user_code,
                                      .exclude_kernel = !event->in_kernel,
                                      .exclude_hv = !is_everywhere};
    int descriptor = (int)HD_SYSCALL(perf_event_open, &request, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    long result = descriptor >= 0 && period && signal ? signal_thread(descriptor, tid, signal) : 0;
    if (result == 0)
        return descriptor;
    hd_file_close(descriptor);
    return (int)result;
}

void hd_perf_event_set_period(int descriptor, uint64_t period)
{
    HD_SYSCALL(ioctl, descriptor, PERF_EVENT_IOC_PERIOD, &period);
}

bool hd_perf_event_read(int descriptor, hd_perf_reading *reading)
{
    return HD_SYSCALL(read, descriptor, reading, sizeof *reading) == sizeof *reading;
}
