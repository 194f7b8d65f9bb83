/* The exported MPI names. Each has a slot, numbered in the order of entries.inc. A slot whose route
 * is set jumps straight there; the others go to one of hd_mpi_ways. See entry.h. */

    .text
    .set slot, 0

.macro entry name, dispatch
    .globl \name
    .type \name, @function
    .p2align 5
\name:
    movq hd_mpi_routes + 8 * slot(%rip), %r10
    movl $slot, %r11d
    testq %r10, %r10
    jz \dispatch\()_enter
    jmp *%r10
    .size \name, . - \name
    .set slot, slot + 1
.endm

#define HD_MPI_C_ENTRY(name) entry name, hd_mpi_dispatch
#define HD_MPI_FORTRAN_ENTRY(name, function) entry name, hd_mpi_dispatch_fortran

    .globl hd_mpi_entries, hd_mpi_entries_end
    .hidden hd_mpi_entries, hd_mpi_entries_end
    .p2align 5
hd_mpi_entries:
    .cfi_startproc
#include "mpi/entries.inc"
    .cfi_endproc
hd_mpi_entries_end:

/* The name may be some other library's, with any signature, so every argument register is kept. */
.macro each_argument action
    .set offset, 0
    .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    \action movaps, \register
    .set offset, offset + 16
    .endr
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11
    \action movq, \register
    .set offset, offset + 8
    .endr
.endm
.macro save move, register
    \move %\register, offset(%rsp)
.endm
.macro restore move, register
    \move offset(%rsp), %\register
.endm

.macro enter_through dispatch
    .type \dispatch\()_enter, @function
    .p2align 4
\dispatch\()_enter:
    .cfi_startproc
    cmpb $0, hd_mpi_bound(%rip)
    je 2f
1:  pushq %r11
    .cfi_adjust_cfa_offset 8
    .ifc \dispatch, hd_mpi_dispatch
    leaq hd_mpi_ways(%rip), %r10
    call *(%r10, %r11, 8)
    .else
    call \dispatch
    .endif
    popq %r11
    .cfi_adjust_cfa_offset -8
    ret
2:  subq $200, %rsp
    .cfi_adjust_cfa_offset 200
    each_argument save
    movl %r11d, %edi
    movq 200(%rsp), %rsi
    call hd_mpi_resolve
    movq %rax, %r10
    each_argument restore
    addq $200, %rsp
    .cfi_adjust_cfa_offset -200
    testq %r10, %r10
    jz 1b
    jmp *%r10
    .cfi_endproc
    .size \dispatch\()_enter, . - \dispatch\()_enter
.endm

    enter_through hd_mpi_dispatch
    enter_through hd_mpi_dispatch_fortran

    .section .note.GNU-stack, "", @progbits
