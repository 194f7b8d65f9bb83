/* How many bytes a call moves. These ask MPI about datatypes, so use them only after the call has
 * succeeded. For what a status says, see hd_mpi_status_bytes() in adapter.h. */
#pragma once

#include "inject/mpi/state/comms.h"

/* 0, without a look at the type, unless `count` is positive. */
uint64_t hd_mpi_bytes_of(int64_t count, heddle_mpi_handle datatype);

/* The size of the call's send buffer, or of its receive buffer if this rank only receives. For a
 * scatter it is this rank's piece. 0 for MPI_PROC_NULL, and for functions that move no data. */
uint64_t hd_mpi_volume(const heddle_mpi_call *call);

/* How many neighbours this rank sends to, or receives from, in the communicator's topology. */
int hd_mpi_degree(const hd_mpi_comm *comm, bool outward);
