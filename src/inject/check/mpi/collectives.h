/* Compares each collective call with those of other ranks, before MPI can hang or abort over it.
 *
 * A rank swaps piggybacks with its two neighbours in the communicator, or with all its partners
 * where counts differ by rank. It waits for theirs only briefly: if it goes on without one, its own
 * piggyback is there when the other rank comes. So no program waits for ever that would not have.
 */
#pragma once

#include "inject/check/mpi/channel.h"

/* In place of heddle_mpi_next(). */
int hd_follow_collective(heddle_mpi_call *call);
int hd_follow_comm_free(heddle_mpi_call *call);

/* Before a call that tests or waits for requests, which may be those of collectives. */
void hd_collectives_catch_up(bool will_block);

void hd_collectives_deliver(const hd_piggyback *piggyback);

/* In MPI_Finalize: this rank joins no further collective. */
void hd_collectives_finish(void);
