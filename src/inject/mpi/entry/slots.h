/* The exported MPI names, and what each of them stands in front of. */
#pragma once

#include "inject/mpi/entry/adapter.h"

/* A slot is a C entry, or past those a Fortran name. One with a route jumps straight there. */
extern void *_Atomic hd_mpi_routes[];

extern const uint32_t hd_mpi_slot_count;
const char *hd_mpi_slot_name(uint32_t slot);
heddle_mpi_function hd_mpi_slot_function(uint32_t slot);

/* What a Fortran slot stands in front of. */
void *hd_mpi_fortran_target(uint32_t slot, uintptr_t caller);

/* What a call does when no library defines its name. */
void *hd_mpi_absent(uint32_t slot);
