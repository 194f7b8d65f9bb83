/* The way from an exported MPI name to the tool stack. entries.S calls the functions below. */
#pragma once

#include "inject/mpi/entry/adapter.h"

enum {
    HD_MPI_OUTSIDE = 0, /* levels above it are the tools', from the outermost */
    HD_MPI_IN_LIBRARY = -1,
    HD_MPI_IN_BINDING = -2, /* in a Fortran function that has yet to call its C function */
    HD_MPI_AFTER_BINDING = -3,
    HD_MPI_FROM_HOISTED = -4, /* on the way from a tool of hoist.h to the stack */
};

/* Whose code a thread runs, and for which of the program's calls. */
typedef struct {
    int32_t level;
    uint32_t entry;  /* a C entry */
    uintptr_t site;  /* the return address */
    uintptr_t frame; /* where that lies on the stack */
} hd_mpi_place;

extern _Thread_local hd_mpi_place hd_mpi_here;

/* A slot is a C entry, or past those a Fortran name. One with a route jumps straight there. */
extern void *_Atomic hd_mpi_routes[];
/* What each Fortran slot stands in front of, once it has been called. */
extern void *_Atomic hd_mpi_fortran_targets[];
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

extern const uint32_t hd_mpi_slot_count;
const char *hd_mpi_slot_name(uint32_t slot);
heddle_mpi_function hd_mpi_slot_function(uint32_t slot);

/* What a Fortran slot stands in front of. */
void *hd_mpi_fortran_target(uint32_t slot, uintptr_t caller);

/* What a call does when no library defines its name. */
void *hd_mpi_absent(uint32_t slot);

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

/* Are they equal, but for the width of their counts? */
bool hd_mpi_same_operation(heddle_mpi_function one, heddle_mpi_function other);

/* Is a call from `caller`, made inside `outer`, the work of one of the program's callbacks? */
bool hd_mpi_called_back(const hd_mpi_place *outer, uintptr_t caller);
