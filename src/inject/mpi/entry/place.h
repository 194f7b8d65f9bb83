/* Where a thread is with respect to MPI: whose code it runs, and for which of the program's calls.
 * Each function is for the calling thread. */
#pragma once

#include "inject/mpi/entry/adapter.h"

enum {
    HD_MPI_OUTSIDE = 0, /* levels above it are the tools', from the outermost */
    HD_MPI_IN_LIBRARY = -1,
    HD_MPI_IN_BINDING = -2, /* in a Fortran function that has yet to call its C function */
    HD_MPI_AFTER_BINDING = -3,
    HD_MPI_FROM_HOISTED = -4, /* on the way from a tool of hoist.h to the stack */
};

typedef struct {
    int32_t level;
    uint32_t entry;  /* a C entry */
    uintptr_t site;  /* the return address */
    uintptr_t frame; /* where that lies on the stack */
} hd_mpi_place;

extern _Thread_local hd_mpi_place hd_mpi_here;

#ifdef __aarch64__
/* Beside the frame record of entries.S. The __builtin_dwarf_cfa of clang is not the CFA here. */
#define HD_MPI_CALLER_FRAME() (*(const uintptr_t *const *)__builtin_frame_address(0) + 1)
#define HD_MPI_RESOLVER_FRAME() HD_MPI_CALLER_FRAME()
#define HD_MPI_RESOLVER_ARG(frame, i) ((frame)[(i) < 8 ? (i)-11 : (i)-5])
#else
#define HD_MPI_CALLER_FRAME() ((const uintptr_t *)__builtin_dwarf_cfa() + 1)
/* For hd_mpi_resolve, whose caller has saved 200 bytes of registers. */
#define HD_MPI_RESOLVER_FRAME() ((const uintptr_t *)__builtin_dwarf_cfa() + 200 / sizeof(uintptr_t))
/* An argument of the call that is being resolved: a saved register, or a word on the stack. */
#define HD_MPI_RESOLVER_ARG(frame, i) ((frame)[(i) < 6 ? (i)-9 : (i)-5])
#endif

/* The call instruction at `site`; during that call, the jump that stood for it if it was a tail
 * call. Takes tens of nanoseconds, so cache it by `site` and function.
 * Needs hd_process_is_measured(), which a non-NULL hd_thread_self implies. */
hd_frame hd_mpi_site_frame(uintptr_t site);

/* The thread's place, as a call with this frame finds it. An exception or a longjmp out of an error
 * handler leaves a call without its return; a later call from further out proves that. */
static inline hd_mpi_place hd_mpi_place_around(const uintptr_t *frame)
{
    return (uintptr_t)frame < hd_mpi_here.frame ? hd_mpi_here : (hd_mpi_place){0};
}

/* Did the Fortran binding that the thread is in make this datatype, unseen by the tools? MPICH's
 * mpi_f08 does that for an array section. */
bool hd_mpi_is_bindings_type(heddle_mpi_handle datatype);
void hd_mpi_note_bindings_call(const heddle_mpi_call *call);

/* Is a call from `caller`, made inside `outer`, the work of one of the program's callbacks? */
bool hd_mpi_called_back(const hd_mpi_place *outer, uintptr_t caller);
