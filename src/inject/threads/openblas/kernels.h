/* Finds the caller of one of OpenBLAS's kernels for matrices, which are assembly without unwind
 * data. Signal-safe.
 *
 * Such a kernel keeps its stack pointer in a register while it works on an aligned buffer. Its one
 * epilogue shows which register that is, and how far above it the return address lies. */
#pragma once

#include "core/os/registers.h"
#include "core/unwind/frames.h"

/* What was learnt from the code between two addresses. */
typedef struct {
    uintptr_t from, to; /* `to` puts the stack pointer back, or else ends the search */
    uint64_t generation;
    bool has_epilogue;
    uint8_t saved_in;
    int64_t return_offset;
} hd_blas_kernel;

/* A thread's own. */
typedef struct {
    hd_blas_kernel known[4];
    uint32_t added;
} hd_blas_kernels;

/* `registers` are those of an interrupted thread, and become those of the kernel's caller. */
bool hd_blas_leave_kernel(hd_blas_kernels *kernels, hd_stack_bounds stack, hd_registers *registers);
