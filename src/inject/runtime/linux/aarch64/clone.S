/* See clone.h. */
#include "core/os/linux/aarch64/assembly.h"

#include <sys/syscall.h>

    .text
    hd_hidden hd_clone_thread
    .p2align 2
hd_clone_thread:
    .cfi_startproc
    hint #34 /* bti c */
    mov x6, x3 /* this kernel takes the thread pointer first */
    mov x3, x4
    mov x4, x6
    mov x8, #SYS_clone
    svc #0
    cbz x0, run_monitor
    ret
    .cfi_endproc
    hd_function_end hd_clone_thread

run_monitor:
    .cfi_startproc
    .cfi_undefined x30
    mov x29, #0
    blr x5
    mov x0, #0
    mov x8, #SYS_exit
    svc #0
    brk #0
    .cfi_endproc
    hd_function_end run_monitor

    hd_hidden hd_thread_pointer
hd_thread_pointer:
    .cfi_startproc
    hint #34 /* bti c */
    mrs x0, tpidr_el0
    ret
    .cfi_endproc
    hd_function_end hd_thread_pointer
