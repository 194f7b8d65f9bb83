/* Tells a tool which requests a call of the MPI_Wait and MPI_Test families completed.
 *
 * Both MPIs give one shared handle to all sends that finish at once, so a handle can be live many
 * times over. With several threads, a handle may be reused before its completion is reported. */
#pragma once

#include "inject/mpi/entry/arguments.h"

/* `request` is the handle as it was before the call; a persistent one may have been inactive.
 * `status` is NULL if the request failed. */
typedef void hd_mpi_completed(heddle_mpi_handle request, const void *status, void *context);

/* In place of heddle_mpi_next(), for the kinds WAIT and TEST. Supplies ignored statuses. */
int hd_mpi_next_completing(heddle_mpi_call *call, hd_mpi_completed *completed, void *context);
