/* Turns snapshots into the wait-for graph. Wherever the snapshots leave a doubt, the wait counts as
 * one that can end, so a thread that the graph calls stuck is proved to be. */
#pragma once

#include "host/fault/message_book.h"
#include "host/fault/wait_graph.h"

/* One for each thread of each process that answered. */
typedef struct {
    const hd_process_snapshot *snapshot;
    const hd_thread_snapshot *thread;
    hd_doing doing;
    hd_wait_node node, process_node;
    /* What best explains its wait in MPI, or NULL. */
    const hd_operation_record *operation;
    /* For a collective: another rank's different call at the same place in the order, or NULL. */
    const hd_operation_record *rival;
} hd_waiter;

typedef struct {
    hd_wait_graph *graph; /* solved */
    GArray *waiters;      /* hd_waiter; those of one snapshot are adjacent */
    GHashTable *firsts;   /* from a snapshot to the index of its first waiter */
    GPtrArray *ranks;     /* each rank's snapshot, or NULL; empty unless there is one MPI job */
    GArray *rank_nodes;   /* hd_wait_node: whether that rank can make another MPI call */
    hd_message_book *book;
    struct hd_comm_book *comms;
} hd_waiters;

/* `token` is that of the snapshot request that the living snapshots have answered. */
hd_waiters *hd_waiters_new(const GPtrArray *snapshots, uint64_t token);
void hd_waiters_free(hd_waiters *waiters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_waiters, hd_waiters_free)

#define HD_WAITER(all, i) (&g_array_index((all)->waiters, hd_waiter, i))

/* It needs nobody else for that. */
static inline bool hd_waiter_goes_on(const hd_waiter *waiter)
{
    return waiter->doing == HD_DOING_WORK || waiter->doing == HD_DOING_SLEEP;
}

/* It waits in MPI_Finalize, and so will never communicate again. */
bool hd_waiter_is_finalizing(const hd_waiter *waiter);

/* The blocking collective that it is in, or NULL. */
const hd_operation_record *hd_waiter_collective(const hd_waiter *waiter);

/* Whether they are the same call with the same root. */
bool hd_collectives_agree(const hd_operation_record *one, const hd_operation_record *other);
