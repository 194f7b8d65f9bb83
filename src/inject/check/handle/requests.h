/* Follows requests from their start to their end. The first three stand in for heddle_mpi_next().
 */
#pragma once

#include "inject/check/handle/handles.h"

int hd_requests_start(heddle_mpi_call *call);
int hd_requests_complete(heddle_mpi_call *call);

/* MPI_Request_get_status and its like, which end the buffers but not the request. */
int hd_requests_inspect(heddle_mpi_call *call);

/* Before MPI_Request_free, with hd_handles_lock. */
void hd_request_abandon(const heddle_mpi_call *call, const hd_handle_value *known,
                        const hd_handle *handle);
