/* See probing.h. */
#include "core/os/linux/aarch64/assembly.h"

    .text
    .globl dlsym
    .p2align 2
dlsym:
    .cfi_startproc
    hint #34 /* bti c */
    stp x29, x30, [sp, #-32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    stp x0, x1, [sp, #16]
    mov x2, x30
    bl hd_before_dlsym
    mov x16, x1
    cbz x16, 1f
    ldp x0, x1, [sp, #16]
1:  ldp x29, x30, [sp], #32
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    cbz x16, 2f
    br x16
2:  ret
    .cfi_endproc
    hd_function_end dlsym

/* The version of dlsym that every glibc for this processor has. */
    .section .rodata
    hd_hidden hd_dlsym_version
hd_dlsym_version:
    .string "GLIBC_2.17"
