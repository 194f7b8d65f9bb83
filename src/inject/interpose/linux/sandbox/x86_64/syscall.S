/* See wrappers.h. */
#include <sys/syscall.h>

#define SECCOMP 317 /* old headers lack it */

    .text
    .globl syscall
    .type syscall, @function
syscall:
    .cfi_startproc
    cmpl $SECCOMP, %edi
    je 1f
    cmpl $SYS_prctl, %edi
    je 1f
    cmpl $SYS_unshare, %edi
    je 1f
    cmpl $SYS_setns, %edi
    je 1f
    movq hd_next_syscall(%rip), %r11
    testq %r11, %r11
    jz 1f
    jmp *%r11
1:  pushq 8(%rsp) /* a copy, since the caller may keep something else there */
    .cfi_adjust_cfa_offset 8
    call hd_watch_syscall
    addq $8, %rsp
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size syscall, . - syscall

    .section .note.GNU-stack, "", @progbits
