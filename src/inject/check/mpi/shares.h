/* What a collective call says about the data that it swaps with each other rank. */
#pragma once

#include "inject/check/mpi/channel.h"
#include "inject/check/mpi/datatypes/buffers.h"

typedef struct {
    const heddle_mpi_call *call;
    const hd_mpi_comm *comm;
    bool pairwise; /* each pair of ranks has its own counts, or else all shares are equal */
    bool has[2];   /* by hd_direction */
    hd_mpi_buffer buffers[2];
    hd_piggyback common;
} hd_shares;

void hd_shares_of(const heddle_mpi_call *call, const hd_mpi_comm *comm, hd_shares *shares);

/* Does data pass between this rank and `peer`, in a call that is pairwise? Both agree on that. */
bool hd_shares_link(const hd_shares *shares, int peer);

/* What this rank gives to `peer` and takes from it; with its own rank, what it gives itself. */
hd_piggyback hd_shares_piggyback(const hd_shares *shares, int peer);

/* Reports how `own` and `other` differ. Returns false if they are not even the same function. */
bool hd_shares_compare(const hd_piggyback *own, const hd_piggyback *other, hd_node_id path);

/* Compares the call's send arguments with its own receive arguments. */
void hd_shares_compare_own(const hd_shares *shares, hd_node_id path);
