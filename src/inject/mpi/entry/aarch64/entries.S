/* The exported MPI names. Each has a slot, numbered in the order of entries.inc. A slot whose route
 * is set jumps straight there; the others go to one of hd_mpi_ways. See entry.h. */
#include "core/os/linux/aarch64/assembly.h"

    .text
    .set slot, 0

.macro entry name, dispatch
    .globl \name
    .p2align 5
\name:
    hint #34 /* bti c */
    adrp x16, hd_mpi_routes + 8 * slot
    ldr x16, [x16, :lo12:hd_mpi_routes + 8 * slot]
    cbz x16, 1f
    br x16
1:  mov x9, #slot
    b \dispatch\()_enter
    hd_function_end \name
    .set slot, slot + 1
.endm

#define HD_MPI_C_ENTRY(name) entry name, hd_mpi_dispatch
#define HD_MPI_FORTRAN_ENTRY(name, function) entry name, hd_mpi_dispatch_fortran

    hd_hidden hd_mpi_entries
    hd_hidden hd_mpi_entries_end
    .p2align 5
hd_mpi_entries:
    .cfi_startproc
#include "mpi/entries.inc"
    .cfi_endproc
hd_mpi_entries_end:

/* The name may be some other library's, with any signature, so every argument register is kept. */
.macro each_argument move
    \move q0, q1, [sp]
    \move q2, q3, [sp, #32]
    \move q4, q5, [sp, #64]
    \move q6, q7, [sp, #96]
    \move x0, x1, [sp, #128]
    \move x2, x3, [sp, #144]
    \move x4, x5, [sp, #160]
    \move x6, x7, [sp, #176]
    \move x8, x9, [sp, #192]
.endm

.macro leave_frame
    ldp x29, x30, [sp], #32
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
.endm

/* The frame puts the return address and the seventh and eighth arguments below the rest. */
.macro enter_through dispatch
    .p2align 4
\dispatch\()_enter:
    .cfi_startproc
    stp x29, x30, [sp, #-32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    adrp x16, hd_mpi_bound
    add x16, x16, :lo12:hd_mpi_bound
    ldarb w16, [x16]
    cbz w16, 2f
1:  stp x6, x7, [sp, #16]
    mov x6, x9
    .ifc \dispatch, hd_mpi_dispatch
    adrp x16, hd_mpi_ways
    add x16, x16, :lo12:hd_mpi_ways
    ldr x16, [x16, x9, lsl #3]
    blr x16
    .else
    bl \dispatch
    .endif
    fmov d0, x1 /* an hd_mpi_result comes back in x0 and x1 */
    .cfi_remember_state
    leave_frame
    ret
    .cfi_restore_state
2:  sub sp, sp, #208
    .cfi_def_cfa_offset 240
    each_argument stp
    mov w0, w9
    mov x1, x30
    bl hd_mpi_resolve
    mov x16, x0
    each_argument ldp
    add sp, sp, #208
    .cfi_def_cfa_offset 32
    cbz x16, 1b
    leave_frame
    br x16
    .cfi_endproc
    hd_function_end \dispatch\()_enter
.endm

    enter_through hd_mpi_dispatch
    enter_through hd_mpi_dispatch_fortran
