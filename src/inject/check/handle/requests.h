/* Judges how requests are started and freed, and opens and closes their buffers. */
#pragma once

#include "inject/check/handle/handles.h"

void hd_requests_start(void);

/* With hd_handles_lock, for the request that the call has just made. Takes over `buffers`.
 * `handle` may be NULL. */
void hd_requests_add(const heddle_mpi_call *call, hd_handle *handle, hd_in_flight *buffers);

/* In place of heddle_mpi_next(), for the calls that start, complete, inspect or free requests. */
int hd_requests_follow(heddle_mpi_call *call);
