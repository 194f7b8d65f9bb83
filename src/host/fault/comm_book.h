/* Each communicator's members, and how far each has come in its collectives. */
#pragma once

#include "host/fault/wait_graph.h"
#include "host/model/process_snapshot.h"
#include "host/model/rank_set.h"

typedef struct hd_comm_book hd_comm_book;

/* `ranks` holds each rank's snapshot or NULL, and `rank_nodes` its node in `graph`. */
hd_comm_book *hd_comm_book_new(const GPtrArray *ranks, const GArray *rank_nodes,
                               hd_wait_graph *graph);
void hd_comm_book_free(hd_comm_book *book);

/* A node that waits for all, or any, of the members that have not entered collective `number`.
 * HD_WAIT_FREE if there is none, or if any will do and not all members are known. */
hd_wait_node hd_comm_book_node(const hd_comm_book *book, uint64_t comm, uint64_t number, bool all);

/* Those members. */
hd_rank_set *hd_comm_book_late(const hd_comm_book *book, uint64_t comm, uint64_t number);

/* One member's record, or NULL. */
const hd_snapshot_comm *hd_comm_book_find(const hd_comm_book *book, uint64_t comm);
