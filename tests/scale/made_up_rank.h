/* The checkpoint of one rank of a made-up job, built with the tables that a real process uses.
 *
 * The job runs for a minute. In each of 2,400 steps a rank works, exchanges halos with six others
 * and calls MPI_Allreduce. Rank `ranks / 3` has more work in the first leaf, so all wait for it. */
#pragma once

#include "made_up_program.h"

typedef struct {
    made_up_program program;
    const char *folder;
    uint64_t run_id, start_epoch_ns;
    int ranks, ranks_per_host, threads;
    bool terminated; /* by SIGTERM, as at a time limit */
    bool older_slot; /* each rank also leaves a periodic checkpoint */
    bool counters;   /* the ranks have metrics that heddle does not know */
} made_up_job;

typedef struct made_up_rank made_up_rank;

/* Room for one rank after another. */
made_up_rank *made_up_rank_new(const made_up_job *job);
void made_up_rank_free(made_up_rank *made);

/* Returns 0 or a negative error number. */
int made_up_rank_write(made_up_rank *made, int rank);
