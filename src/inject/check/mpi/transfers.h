/* One send or receive, whichever calls start and end the transfer. */
#pragma once

#include "inject/check/mpi/datatypes/buffers.h"
#include "inject/check/mpi/matching.h"

typedef struct {
    bool followed; /* false for MPI_PROC_NULL, a wrong envelope, or ranks that send no piggybacks */
    bool buffered; /* by the program, with MPI_Bsend */
    hd_direction direction;
    hd_envelope envelope;
    int own_rank, world_peer;
    hd_remote_call call;
    /* While it is under way: */
    hd_receive *receive;
    uint64_t begin;
    bool logged;
} hd_transfer;

/* The side that the call has in that direction; one that is not followed if it has none. */
hd_transfer hd_transfer_of(const heddle_mpi_call *call, hd_direction direction, hd_node_id path);

/* Before MPI sees it. */
void hd_transfer_begin(hd_transfer *transfer);

/* For a send, only HD_RECEIVE_VOID means anything, and its caller logs its end. */
void hd_transfer_end(hd_transfer *transfer, hd_receive_outcome outcome, const void *status);

/* Logs that the program has now waited for the send. */
void hd_transfer_log_wait(const hd_transfer *send);

int hd_follow_matching_probe(heddle_mpi_call *call);

/* Blocking sends, receives and exchanges. */
int hd_follow_message(heddle_mpi_call *call);

/* Did MPI refuse the call, so that nothing was sent or received? */
bool hd_error_is_refusal(int error);
