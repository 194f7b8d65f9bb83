/* Finds who waits for whose messages, from each rank's wait and the traffic between the ranks. */
#pragma once

#include "host/model/rank_set.h"
#include "host/mpi/mpi_matrix.h"

typedef struct {
    double wait_ns;       /* at the line of the program that is looked at */
    bool waits_elsewhere; /* as does the rank that starts a ring */
    int32_t awaited;      /* HD_NO_RANK if no message is known to have come */
    uint64_t messages;    /* from that rank */
} hd_chain_link;

typedef struct {
    int32_t ranks;
    hd_chain_link *links;   /* by rank */
    bool waits_to_send;     /* so a rank waits for those that it sends to */
    double messages, bytes; /* all that ranks with a wait may have waited for */
} hd_chain;

hd_chain hd_chain_new(int32_t ranks);
void hd_chain_clear(hd_chain *chain);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_chain, hd_chain_clear)

/* An hd_mpi_traffic_visitor. Set the waits first. */
void hd_chain_add_traffic(const hd_mpi_traffic *traffic, void *chain);

/* The ranks, as int32_t, in the order in which they work. A ring ends as it begins, with
 * its least rank. */
GArray *hd_chain_order(const hd_chain *chain);

/* "0 -> 1 -> 2", without the middle of a long order. To be freed. */
char *hd_chain_words(const GArray *order);
