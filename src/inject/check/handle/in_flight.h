/* Buffers in flight: the memory that a call leaves with MPI after it returns. While the buffers are
 * open, the program may not change what MPI reads, nor pass what MPI writes to another call.
 * Needs hd_handles_lock unless a function says otherwise. All accept NULL for `buffers`. */
#pragma once

#include "inject/check/handle/calls.h"

typedef struct hd_in_flight hd_in_flight;

/* The call's buffers, or NULL if it has none. Call this without the lock. */
hd_in_flight *hd_in_flight_describe(const heddle_mpi_call *call);

/* Are any buffers open? Needs no lock. */
bool hd_in_flight_any(void);

/* Reports an overlap with open buffers as a fault of `call`, which has yet to run. */
void hd_in_flight_check_overlap(hd_in_flight *buffers, const heddle_mpi_call *call);

void hd_in_flight_open(hd_in_flight *buffers, hd_call start);

/* If `end` is not NULL, that call found the buffers still open, so a change in them is a fault. */
void hd_in_flight_close(hd_in_flight *buffers, const hd_call *end);

/* Closes the buffers too. */
void hd_in_flight_free(hd_in_flight *buffers);

/* Takes over the buffers of a one-sided call that has no request, until the next epoch. */
void hd_in_flight_open_access(hd_in_flight *buffers, hd_call start);

/* Before a call that may complete one-sided calls. */
void hd_in_flight_end_epoch(const heddle_mpi_call *call);
