#include "core/os/ticker.h"

#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/syscall.h"
#include "core/os/linux/timespec.h"
#include "core/os/perf_events.h"

#include <linux/perf_event.h>
#include <sys/utsname.h>

#define COARSE_MARK 0x68646c65

/* Since this release of Linux 5, CPU timers fire on the way back to user code. */
#ifdef __aarch64__
#define DEFERRING_RELEASE 16
#else
#define DEFERRING_RELEASE 10
#endif

_Atomic int hd_tick_signal = HD_TICK_SIGNAL;

static int open_event(int tid, uint64_t kind, uint64_t period)
{
    hd_perf_event event = {.type = PERF_TYPE_SOFTWARE, .config = {kind}, .in_user_code = true};
    return hd_perf_event_open(&event, tid, period, hd_tick_signal);
}

int hd_precise_clock_open(int tid, uint64_t period_ns)
{
    return open_event(tid, PERF_COUNT_SW_CPU_CLOCK, period_ns);
}

int hd_fault_clock_open(int tid, uint64_t faults)
{
    return open_event(tid, PERF_COUNT_SW_PAGE_FAULTS, faults);
}

void hd_precise_clock_set(int clock, uint64_t period_ns)
{
    hd_perf_event_set_period(clock, period_ns);
}

void hd_precise_clock_close(int clock)
{
    hd_file_close(clock);
}

int hd_coarse_clock_open(int tid, uint64_t period_ns)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = hd_tick_signal,
                             .sigev_value.sival_int = COARSE_MARK,
                             ._sigev_un._tid = tid};
    int clock = -1;
    hd_thread_time time = hd_coarse_clock_sees_kernel() ? HD_SCHEDULER_TIME : HD_TICKED_USER_TIME;
    long result = HD_SYSCALL(timer_create, hd_thread_clock(tid, time), &event, &clock);
    if (result < 0)
        return (int)result;
    hd_coarse_clock_set(clock, period_ns);
    return clock;
}

void hd_coarse_clock_set(int clock, uint64_t period_ns)
{
    struct itimerspec setting = {hd_timespec(period_ns), hd_timespec(period_ns)};
    HD_SYSCALL(timer_settime, clock, 0, &setting, 0);
}

void hd_coarse_clock_close(int clock)
{
    HD_SYSCALL(timer_delete, clock);
}

static bool defers_timers(void)
{
    struct utsname system = {0};
    HD_SYSCALL(uname, &system);
    const char *release = system.release;
    uint64_t major = hd_read_number(&release, 10);
    release++;
    return major > 5 || (major == 5 && hd_read_number(&release, 10) >= DEFERRING_RELEASE);
}

bool hd_coarse_clock_sees_kernel(void)
{
    static _Atomic int answer; /* 0 until it is known */
    if (!answer)
        answer = defers_timers() ? 1 : -1;
    return answer > 0;
}

hd_tick_source hd_tick_source_of(const siginfo_t *info)
{
    if (info->si_code == POLL_IN)
        return HD_TICK_PRECISE;
    if (info->si_code == SI_TIMER && info->si_value.sival_int == COARSE_MARK)
        return HD_TICK_COARSE;
    return HD_TICK_FOREIGN;
}
