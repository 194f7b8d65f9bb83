/* HD_SYSCALL(name, arguments...) is a system call without libc: errno stays as it is, nothing can
 * interpose, and it is no cancellation point. On failure it gives a negative error number.
 * A call that the program's seccomp filter would punish is not made, and gives -EPERM. */
#pragma once

#ifdef __aarch64__
#include "core/os/linux/aarch64/arch_syscall.h"
#else
#include "core/os/linux/x86_64/arch_syscall.h"
#endif

#include <stddef.h>
#include <sys/syscall.h>

#define HD_LOCK_DESCRIPTION_AND_WAIT 38 /* F_OFD_SETLKW, since Linux 3.15 */

/* Both are in call_filter.c. The first is NULL until the program installs a filter. */
extern struct hd_call_filter *_Atomic hd_latest_call_filter;
long hd_filtered_syscall(long number, long a, long b, long c, long d, long e, long f);

static inline long hd_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (__builtin_expect(hd_latest_call_filter != NULL, 0))
        return hd_filtered_syscall(number, a, b, c, d, e, f);
    return hd_arch_syscall(number, a, b, c, d, e, f);
}

#define HD_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
    hd_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define HD_SYSCALL(...) HD_SYSCALL_NAMED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define HD_SYSCALL_NAMED(name, ...) HD_SYSCALL_PADDED(SYS_##name, __VA_ARGS__)
