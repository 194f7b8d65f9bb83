/* The calls by which a program takes from itself what heddle's code relies on. */
#include "inject/interpose/linux/sandbox/wrappers.h"

#include "core/base/attributes.h"
#include "core/os/clock.h"
#include "core/os/linux/syscall.h"
#include "core/os/peek.h"
#include "inject/interpose/linux/sandbox/confinement.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Old headers lack these. */
#ifdef __aarch64__
#define SECCOMP_CALL 277
#else
#define SECCOMP_CALL 317
#endif
#define SET_STRICT_MODE 0
#define SET_FILTER 1
#define FOR_ALL_THREADS 1
#define GIVE_LISTENER 8

HD_DEFINE_NEXT(syscall)
HD_DEFINE_NEXT(prctl)

long (*hd_next_syscall)(long number, ...);
static int (*libc_prctl)(int option, ...);

/* An allocator or a sanitizer may call these as it starts, when the loader must not be entered. */
__attribute__((constructor)) static void find_wrapped_functions(void)
{
    hd_next_syscall = next_syscall();
    libc_prctl = next_prctl();
}

typedef struct {
    hd_system_call call;
    bool is_by_name; /* the program has called prctl, and not syscall */
} request;

static long pass_on(const request *asked)
{
    const long *word = asked->call.arguments, number = asked->call.number;
    if (asked->is_by_name && libc_prctl)
        return libc_prctl((int)word[0], word[1], word[2], word[3], word[4]);
    if (hd_next_syscall)
        return hd_next_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
    long result = hd_arch_syscall(number, word[0], word[1], word[2], word[3], word[4], word[5]);
    const long last_error = -4095;
    if (result >= 0 || result < last_error)
        return result;
    errno = (int)-result;
    return -1;
}

static long without_monitor(const request *asked)
{
    if (!hd_process_owns_segment())
        return pass_on(asked);
    hd_monitor_step_aside();
    long result = pass_on(asked);
    hd_monitor_come_back();
    return result;
}

/* The strict mode also bars the counter of time. */
static long enter_strict_mode(const request *asked)
{
    /* The kernel refuses it under a filter. */
    if (HD_SYSCALL(prctl, PR_GET_SECCOMP) == SECCOMP_MODE_FILTER)
        return pass_on(asked);
    hd_os_bar_counter();
    hd_confinement_begin(NULL, 0);
    return pass_on(asked);
}

/* The kernel checks the caller's rights before it reads the steps, so a filter without any tells.
 */
static bool lacks_the_right(const request *asked)
{
    int kept_errno = errno;
    struct sock_fprog nothing = {.len = 1};
    request probe = *asked;
    probe.call.arguments[2] = (long)&nothing;
    bool lacks = pass_on(&probe) < 0 && errno == EACCES;
    errno = kept_errno;
    return lacks;
}

static long install_filter(const request *asked, long address, unsigned long flags)
{
    struct sock_fprog program;
    /* Libraries ask with a null pointer which flags the kernel knows. */
    if (!address || !hd_peek_copy(&program, (uintptr_t)address, sizeof program) || !program.len ||
        lacks_the_right(asked))
        return pass_on(asked);
    /* The monitor must not be between the check of a call and the call as the filter reaches it. */
    bool reaches_monitor = flags & FOR_ALL_THREADS && hd_process_owns_segment();
    if (reaches_monitor)
        hd_monitor_step_aside();
    hd_call_filter *filter = hd_confinement_begin(program.filter, program.len);
    long result = pass_on(asked);
    if (filter && (flags & GIVE_LISTENER ? result < 0 : result != 0))
        hd_call_filter_withdraw(filter);
    if (reaches_monitor && hd_process_is_measured())
        hd_monitor_come_back();
    return result;
}

static long watch_prctl(const request *asked)
{
    const long *word = asked->call.arguments;
    int option = (int)word[0], choice = (int)word[1];
    if (option == PR_SET_TSC && choice == PR_TSC_SIGSEGV)
        hd_os_bar_counter();
    if (option == PR_SET_SECCOMP && choice == SECCOMP_MODE_STRICT)
        return enter_strict_mode(asked);
    if (option == PR_SET_SECCOMP && choice == SECCOMP_MODE_FILTER)
        return install_filter(asked, word[2], 0);
    return pass_on(asked);
}

HD_EXPORT int prctl(int option, ...)
{
    request asked = {{SYS_prctl, {option}}, .is_by_name = true};
    va_list rest;
    va_start(rest, option);
    for (int i = 1; i <= 4; i++)
        asked.call.arguments[i] = va_arg(rest, long);
    va_end(rest);
    return (int)watch_prctl(&asked);
}

long hd_watch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    const request asked = {{number, {a, b, c, d, e, f}}, .is_by_name = false};
    switch ((int)number) {
    case SYS_prctl:
        return watch_prctl(&asked);
    case SYS_unshare:
    case SYS_setns:
        return without_monitor(&asked);
    case SECCOMP_CALL:
        if ((int)a == SET_FILTER)
            return install_filter(&asked, c, (unsigned)b);
        return (int)a == SET_STRICT_MODE && (int)b == 0 && c == 0 ? enter_strict_mode(&asked)
                                                                  : pass_on(&asked);
    default:
        return pass_on(&asked);
    }
}
