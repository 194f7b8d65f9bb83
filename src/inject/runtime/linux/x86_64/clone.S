/* See clone.h. */
#include <sys/syscall.h>

    .text
    .globl hd_clone_thread
    .hidden hd_clone_thread
    .type hd_clone_thread, @function
hd_clone_thread:
    .cfi_startproc
    movq %rcx, %r10
    movl $SYS_clone, %eax
    syscall
    testq %rax, %rax
    jz run_monitor
    ret
    .cfi_endproc
    .size hd_clone_thread, . - hd_clone_thread

    .type run_monitor, @function
run_monitor:
    .cfi_startproc
    .cfi_undefined rip
    xorl %ebp, %ebp
    call *%r9
    xorl %edi, %edi
    movl $SYS_exit, %eax
    syscall
    ud2
    .cfi_endproc
    .size run_monitor, . - run_monitor

    .globl hd_thread_pointer
    .hidden hd_thread_pointer
    .type hd_thread_pointer, @function
hd_thread_pointer:
    .cfi_startproc
    movq %fs:0, %rax
    ret
    .cfi_endproc
    .size hd_thread_pointer, . - hd_thread_pointer

    .section .note.GNU-stack, "", @progbits
