/* The way from an exported MPI name to the tool stack. entries.S calls the functions below. */
#pragma once

#include "inject/mpi/entry/place.h"
#include "inject/mpi/entry/slots.h"

/* The tool stack is ready, and no tool is hoisted above it. */
extern atomic_bool hd_mpi_bound;

/* The two registers in which functions return integers and doubles. */
typedef struct {
    int64_t integer;
    double real;
} hd_mpi_result;

/* Until bound: returns where to jump, or NULL to dispatch after all. */
void *hd_mpi_resolve(uint32_t slot, uintptr_t caller);

/* For C names and for Fortran names. On the stack, the last argument is followed by the program's
 * return address, whose place is the call's frame, and then by its arguments after the sixth. */
hd_mpi_result hd_mpi_dispatch(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3, uintptr_t a4,
                              uintptr_t a5, uintptr_t entry);
hd_mpi_result hd_mpi_dispatch_fortran(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3,
                                      uintptr_t a4, uintptr_t a5, uintptr_t slot);
