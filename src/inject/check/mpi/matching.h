/* Pairs each receive with the note of the message that it took, as MPI's rules of order dictate,
 * and compares their type signatures. Whichever of the two comes last does that, so nothing ever
 * waits for a note. */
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

typedef struct hd_receipt hd_receipt;

/* For a receive that is about to be posted. NULL without memory, which the others accept. */
hd_receipt *hd_receipt_open(const hd_envelope *wanted);

/* For a message that a matching probe took. Its buffer is given later, by MPI_Mrecv. */
hd_receipt *hd_receipt_open_probed(const hd_envelope *found, bool from_any);
void hd_receipt_set_buffer(hd_receipt *receipt, const hd_envelope *buffer);

typedef enum {
    HD_RECEIPT_WAITED, /* it has a status, from a call that blocked for it */
    HD_RECEIPT_POLLED, /* it has a status */
    HD_RECEIPT_FAILED, /* it may have taken a message that was too long */
    HD_RECEIPT_VOID,   /* it took no message */
    HD_RECEIPT_UNSEEN, /* it takes one, but there will be no status */
    HD_RECEIPT_LOST,   /* it may or may not take one */
} hd_receipt_outcome;

void hd_receipt_close(hd_receipt *receipt, hd_receipt_outcome outcome, const void *status);

void hd_matching_hear(const hd_note *note);

/* After all notes are in: sends back those of messages that no receive took. */
void hd_matching_finish(void);
