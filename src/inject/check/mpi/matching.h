/* Pairs each receive with the piggyback of the message that it took, as MPI's rules of order
 * dictate, and compares their type signatures. Whichever of the two comes last does that, so
 * nothing ever waits for a piggyback. */
#pragma once

#include "inject/check/mpi/channel.h"
#include "inject/check/mpi/datatypes/layout.h"

/* One side of a message, as its call gave it. */
typedef struct {
    uint64_t comm;
    int peer, tag;
    int64_t count;
    const hd_layout *layout; /* NULL if unknown */
    hd_node_id path;
} hd_envelope;

typedef struct hd_receive hd_receive;

/* For a receive that is about to be posted. NULL without memory, which the others accept. */
hd_receive *hd_receive_open(const hd_envelope *wanted);

/* For a message that a matching probe took. Its buffer is given later, by MPI_Mrecv. */
hd_receive *hd_receive_open_probed(const hd_envelope *found, bool from_any);
void hd_receive_set_buffer(hd_receive *receive, const hd_envelope *buffer);

typedef enum {
    HD_RECEIVE_WAITED, /* it has a status, from a call that blocked for it */
    HD_RECEIVE_POLLED, /* it has a status */
    HD_RECEIVE_FAILED, /* it may have taken a message that was too long */
    HD_RECEIVE_VOID,   /* it took no message */
    HD_RECEIVE_UNSEEN, /* it takes one, but there will be no status */
    HD_RECEIVE_LOST,   /* it may or may not take one */
} hd_receive_outcome;

void hd_receive_close(hd_receive *receive, hd_receive_outcome outcome, const void *status);

void hd_matching_deliver(const hd_piggyback *piggyback);

/* After all piggybacks are in: sends back those of messages that no receive took. */
void hd_matching_finish(void);
