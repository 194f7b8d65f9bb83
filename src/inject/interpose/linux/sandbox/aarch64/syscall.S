/* See wrappers.h. */
#include "core/os/linux/aarch64/assembly.h"

#include <sys/syscall.h>

#define SECCOMP 277 /* old headers lack it */

    .text
    .globl syscall
    .p2align 2
syscall:
    .cfi_startproc
    hint #34 /* bti c */
    cmp w0, #SECCOMP
    b.eq 1f
    cmp w0, #SYS_prctl
    b.eq 1f
    cmp w0, #SYS_unshare
    b.eq 1f
    cmp w0, #SYS_setns
    b.eq 1f
    adrp x16, hd_next_syscall
    ldr x16, [x16, #:lo12:hd_next_syscall]
    cbz x16, 1f
    br x16
1:  b hd_watch_syscall
    .cfi_endproc
    hd_function_end syscall
