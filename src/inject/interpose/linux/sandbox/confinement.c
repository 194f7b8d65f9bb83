#include "inject/interpose/linux/sandbox/confinement.h"

#include "core/job/checkpoint.h"
#include "core/os/linux/syscall.h"
#include "inject/interpose/process_wrappers.h"
#include "inject/interpose/signals.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define START_PATIENCE_NS (2 * HD_SECOND)
#define ANY 4096 /* for an address or a size */

/* A handler of signals needs these, or libc makes them for heddle, past the check. */
static const hd_system_call essential[] = {
    {SYS_rt_sigreturn, {0}},
    {SYS_rt_sigaction, {SIGSEGV, ANY, ANY}},
    {SYS_rt_sigprocmask, {SIG_SETMASK, ANY, ANY}},
    {SYS_rt_sigprocmask, {SIG_BLOCK, ANY, ANY}},
    {SYS_rt_sigprocmask, {SIG_UNBLOCK, ANY, ANY}},
    {SYS_sigaltstack, {ANY, ANY}},
    {SYS_getpid, {0}},
    {SYS_gettid, {0}},
    {SYS_tgkill, {0}},
    {SYS_futex, {ANY, FUTEX_WAIT}},
    {SYS_futex, {ANY, FUTEX_WAKE}},
    {SYS_futex, {ANY, FUTEX_CMP_REQUEUE_PRIVATE}},
    {SYS_clock_gettime, {CLOCK_MONOTONIC, ANY}},
    {SYS_clock_gettime, {-ANY, ANY}}, /* a thread's */
    {SYS_mmap, {0, ANY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1}},
    {SYS_mprotect, {ANY, ANY, PROT_READ | PROT_WRITE}},
    {SYS_mprotect, {ANY, ANY, PROT_NONE}},
    {SYS_madvise, {ANY, ANY, MADV_NOHUGEPAGE}},
    {SYS_munmap, {ANY, ANY}},
    {SYS_exit, {0}}};

static bool allows_essentials(void)
{
    for (size_t i = 0; i < HD_COUNT(essential); i++) {
        if (hd_call_filters_judge(&essential[i]) != HD_CALL_ALLOWED)
            return false;
    }
    return true;
}

/* The next image inherits the filters, but not heddle's copies of them. */
static bool allows_new_image(void)
{
    static const hd_system_call others[] = {
        {SYS_clone,
         {CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
          CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID}},
        {SYS_openat, {AT_FDCWD, ANY, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC}},
        {SYS_prctl, {PR_GET_SECCOMP}},
        {SYS_prctl, {PR_SET_NAME, ANY}},
        {SYS_prlimit64, {0, 0, ANY}},
        {SYS_fcntl, {0, F_SETOWN_EX}},
        {SYS_ioctl, {0}}};
    const long close_range = 436;
    const long numbers[] = {SYS_close,
                            close_range,
                            SYS_flock,
                            SYS_fstat,
                            SYS_fstatfs,
                            SYS_ftruncate,
                            SYS_getcwd,
                            SYS_getdents64,
                            SYS_geteuid,
                            SYS_getitimer,
                            SYS_getppid,
                            SYS_getrusage,
                            SYS_kill,
                            SYS_mincore,
                            SYS_mkdirat,
                            SYS_nanosleep,
                            SYS_newfstatat,
                            SYS_perf_event_open,
                            SYS_pread64,
                            SYS_pwrite64,
                            SYS_read,
                            SYS_readlinkat,
                            SYS_rt_sigpending,
                            SYS_rt_tgsigqueueinfo,
                            SYS_sched_getaffinity,
                            SYS_sched_yield,
                            SYS_sysinfo,
                            SYS_timer_create,
                            SYS_timer_delete,
                            SYS_timer_gettime,
                            SYS_timer_settime,
                            SYS_uname,
                            SYS_unlinkat,
                            SYS_unshare};
    bool allows = true;
    for (size_t i = 0; i < HD_COUNT(others); i++)
        allows &= hd_call_filters_judge(&others[i]) != HD_CALL_PUNISHED;
    for (size_t i = 0; i < HD_COUNT(numbers); i++)
        allows &= hd_call_filters_judge(&(hd_system_call){numbers[i], {0}}) != HD_CALL_PUNISHED;
    return allows;
}

/* A thread that is starting makes calls through libc. */
static void await_starting_threads(void)
{
    uint64_t deadline_ns = hd_os_now_ns() + START_PATIENCE_NS;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_thread *thread = hd_thread_at(number);
        while (thread && thread->phase == HD_THREAD_CREATED && hd_os_now_ns() < deadline_ns)
            hd_os_sleep(100 * HD_MICROSECOND);
    }
}

/* The recording takes this for an exec of a program that it cannot follow. */
static void stop_measuring(void)
{
    HD_NOTICE(
        "a process shut itself in a seccomp filter that leaves heddle too few system calls, so "
        "its profile ends there.\nTo see the rest, switch the program's sandbox off.");
    await_starting_threads();
    hd_monitor_stop();
    hd_checkpointer_end(HD_ENDING_EXEC, 0);
    hd_process_paused = true;
    if (hd_checkpoint_write(hd_process_header(), HD_SLOT_FINAL) == 0)
        hd_process_unlink();
    hd_process_abandon();
    hd_signals_give_back();
    hd_thread_self = NULL;
}

hd_call_filter *hd_confinement_begin(const void *steps, size_t count)
{
    int kept_errno = errno;
    bool is_measured = hd_process_owns_segment();
    hd_call_filter *filter = hd_call_filter_copy(steps, count);
    if (!filter)
        return NULL;
    hd_call_filters_end_at(filter);
    bool can_go_on = allows_essentials(), can_follow = can_go_on && allows_new_image();
    hd_call_filters_bind_again();
    if (!can_follow)
        hd_leave_new_images_alone(environ);
    if (is_measured && !can_go_on)
        stop_measuring();
    else if (hd_process_is_measured() && !can_follow) /* which the child of a vfork is too */
        HD_NOTICE(
            "a process's seccomp filter would punish heddle's start, so the programs that it runs "
            "are not measured.\nTo see them, switch the program's sandbox off.");
    hd_call_filter_enact(filter);
    errno = kept_errno;
    return filter;
}
