/* See probing.h. */

    .text
    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    movq (%rsp), %rdx
    subq $24, %rsp
    .cfi_adjust_cfa_offset 24
    movq %rdi, (%rsp)
    movq %rsi, 8(%rsp)
    call hd_before_dlsym
    movq (%rsp), %rdi
    movq 8(%rsp), %rsi
    addq $24, %rsp
    .cfi_adjust_cfa_offset -24
    testq %rdx, %rdx
    jz 1f
    jmp *%rdx
1:  ret
    .cfi_endproc
    .size dlsym, . - dlsym

/* The version of dlsym that every glibc for this processor has. */
    .section .rodata
    .globl hd_dlsym_version
    .hidden hd_dlsym_version
hd_dlsym_version:
    .string "GLIBC_2.2.5"

    .section .note.GNU-stack, "", @progbits
