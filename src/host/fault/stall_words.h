/* What findings of deadlocks and hangs share. Texts are to be freed. */
#pragma once

#include "host/fault/waiters.h"
#include "host/model/rank_set.h"

typedef struct {
    const hd_paths *paths;
    const GPtrArray *snapshots;
    uint64_t token;       /* of the snapshot request that the living have answered */
    const char *duration; /* of the stall, in words */
    bool is_suspect;      /* the heartbeats alone say that it is no mere computation */
    bool is_overdue;      /* so long that not even MPI's own work excuses it */
} hd_stall;

/* "MPI_Recv from 0, tag 77", "locking a mutex that thread 2 holds"; NULL if it does not wait. */
char *hd_wait_words(const hd_waiter *waiter);

/* "is busy", "waits for a child process". `waiter` is NULL for a process that did not answer. */
char *hd_activity_words(const hd_waiter *waiter, const hd_process_snapshot *snapshot);

/* "a mutex", "a critical section"; not to be freed. */
const char *hd_lock_noun(const hd_waiter *waiter);

/* "MPI_COMM_WORLD", or where the communicator was made. */
char *hd_comm_words(const hd_stall *stall, const hd_waiters *all, uint64_t comm);

/* The thread that best stands for a rank, or NULL if the rank did not answer. */
const hd_waiter *hd_waiter_of_rank(const hd_waiters *all, int32_t rank);
const hd_waiter *hd_waiter_of_process(const hd_waiters *all, const hd_process_snapshot *snapshot);

/* With the stack of `culprit`, which may be NULL, and every other thread as a related entry.
 * It lists those of `ranks` that are at that stack, and has no message yet. */
hd_finding *hd_stall_finding(const hd_stall *stall, const hd_waiters *all, hd_finding_kind kind,
                             const hd_rank_set *ranks, const hd_waiter *culprit);

/* NULL unless the graph proves one. */
hd_finding *hd_explain_deadlock(const hd_stall *stall, const hd_waiters *all);
