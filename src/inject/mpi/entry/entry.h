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
typedef hd_mpi_result hd_mpi_way(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3,
                                 uintptr_t a4, uintptr_t a5, uintptr_t slot);
hd_mpi_way hd_mpi_dispatch, hd_mpi_dispatch_fortran;

/* What each C entry calls: hd_mpi_dispatch, or a short way that does all the work of its tools. */
extern hd_mpi_way *_Atomic hd_mpi_ways[HD_MPI_C_ENTRIES];

/* Sets all of those to hd_mpi_dispatch. */
void hd_mpi_close_short_ways(void);

/* hd_mpi_dispatch, for a call that a short way does not take. */
hd_mpi_result hd_mpi_dispatch_at(uintptr_t a0, uintptr_t a1, uintptr_t a2, uintptr_t a3,
                                 uintptr_t a4, uintptr_t a5, uintptr_t entry,
                                 const uintptr_t *frame);
