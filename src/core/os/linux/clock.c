#include "core/os/clock.h"

#include "core/os/linux/syscall.h"
#include "core/os/linux/timespec.h"
#include "core/os/linux/vdso.h"

#ifdef __aarch64__
#define VDSO_CLOCK "__kernel_clock_gettime"
#else
#define VDSO_CLOCK "__vdso_clock_gettime"
#endif

typedef int clock_reader(clockid_t clock, struct timespec *time);

_Atomic bool hd_os_counter_is_barred;
static clock_reader *_Atomic reader = clock_gettime;

static int ask_kernel(clockid_t clock, struct timespec *time)
{
    return (int)HD_SYSCALL(clock_gettime, clock, time);
}

void hd_os_read_clocks_directly(void)
{
    uintptr_t quick = hd_os_counter_is_barred ? 0 : hd_vdso_function(VDSO_CLOCK);
    reader = quick ? (clock_reader *)quick : ask_kernel;
}

void hd_os_bar_counter(void)
{
    hd_os_counter_is_barred = true;
    reader = ask_kernel;
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * HD_SECOND + (uint64_t)time.tv_nsec;
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    reader(clock, &time);
    return nanoseconds(time);
}

uint64_t hd_os_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t hd_os_coarse_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

uint64_t hd_os_epoch_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

static bool read_thread_clock(int tid, hd_thread_time kind, uint64_t *time_ns)
{
    struct timespec time = {0};
    if (HD_SYSCALL(clock_gettime, hd_thread_clock(tid, kind), &time) < 0)
        return false;
    *time_ns = nanoseconds(time);
    return true;
}

bool hd_os_thread_cpu_ns(int tid, uint64_t *cpu_ns)
{
    return read_thread_clock(tid, HD_SCHEDULER_TIME, cpu_ns);
}

bool hd_os_thread_ticked_time(int tid, hd_ticked_time *time)
{
    uint64_t user_ns, all_ns;
    if (!read_thread_clock(tid, HD_TICKED_USER_TIME, &user_ns) ||
        !read_thread_clock(tid, HD_TICKED_TIME, &all_ns))
        return false;
    *time = (hd_ticked_time){user_ns, all_ns - user_ns};
    return true;
}

uint64_t hd_os_process_cpu_ns(void)
{
    struct timespec time = {0};
    ask_kernel(CLOCK_PROCESS_CPUTIME_ID, &time);
    return nanoseconds(time);
}

void hd_os_sleep(uint64_t duration_ns)
{
    struct timespec duration = hd_timespec(duration_ns);
    HD_SYSCALL(nanosleep, &duration, 0);
}
