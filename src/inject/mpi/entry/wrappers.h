/* Finds the program's own line when a call comes through mpi4py, the C++ bindings, or a PMPI tool
 * that stands in front of heddle, as one in the executable does. */
#pragma once

#include "inject/mpi/entry/place.h"

extern bool hd_mpi_has_wrappers;

/* Sets that, once the MPI is known. */
void hd_mpi_find_wrappers(void);

/* Moves `place` out to the first caller that is no wrapper, and returns its site. */
uintptr_t hd_mpi_skip_wrappers(hd_mpi_place *place);
