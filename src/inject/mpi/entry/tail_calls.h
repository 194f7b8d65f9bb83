/* A function whose last act is an MPI call may jump there, which leaves the return address of its
 * own caller. The machine code tells where that jump is. Signal-safe. */
#pragma once

#include <heddle/mpi_tool.h>

/* The address after the one jump to `function` in the function called just before `site`. 0 if MPI
 * was called directly, or if there is no such jump or more than one. The answer is cached. */
uintptr_t hd_mpi_tail_call(uintptr_t site, heddle_mpi_function function);

/* Only looks in the cache. */
uintptr_t hd_mpi_known_tail_call(uintptr_t site, heddle_mpi_function function);
