/* Turns the arguments of a datatype's constructor into a layout. */
#pragma once

#include "inject/check/mpi/datatypes/layout.h"

/* For a call that has succeeded. The extent is left to the caller. NULL without memory, and for a
 * function that does not say how its type is made. */
hd_layout *hd_layout_construct(const heddle_mpi_call *call);

/* As hd_layout_find(), but for a handle that MPI has accepted, so that unknown ones can be asked
 * about. The result is held. */
const hd_layout *hd_layout_learn(heddle_mpi_handle datatype);
