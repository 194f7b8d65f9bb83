/* What the entry of `syscall`, in assembly, shares with its wrapper. The entry jumps straight to
 * libc for most calls, since programs wait in them and their arguments reach onto the stack. */
#pragma once

/* NULL until the library's constructor has run. */
extern long (*hd_next_syscall)(long number, ...);

/* For seccomp, prctl, unshare and setns, and for any call that comes before that. */
long hd_watch_syscall(long number, long a, long b, long c, long d, long e, long f);
