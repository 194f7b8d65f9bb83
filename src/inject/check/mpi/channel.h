/* Piggybacks: the check's own messages, which describe those of the program. They travel on a
 * private copy of MPI_COMM_WORLD, so the program can never meet one. Sending never blocks, and
 * piggybacks from one rank keep their order. */
#pragma once

#include "inject/check/mpi/datatypes/signature.h"
#include "inject/check/mpi/mismatch.h"
#include "inject/mpi/state/comms.h"

typedef enum {
    HD_PIGGYBACK_MESSAGE,    /* goes just before the program's message */
    HD_PIGGYBACK_WITHDRAWN,  /* that message failed or was cancelled */
    HD_PIGGYBACK_UNRECEIVED, /* comes back to its sender at the end */
    HD_PIGGYBACK_COLLECTIVE,
} hd_piggyback_kind;

typedef struct {
    uint8_t kind;
    bool is_opaque; /* a datatype is unknown or an argument wrong: the signatures mean nothing */
    bool logged;    /* see order_log.h */
    int32_t rank;   /* the sender's, in the communicator */
    uint64_t comm;
    uint64_t number; /* of the collective on its communicator; for a message, its moment */
    hd_remote_call call;
    hd_signature gives;
    union {
        struct {
            int32_t tag, dest;
            hd_node_id path;
        } message;
        struct {
            hd_signature takes;
            uint64_t counts; /* a hash of those that all ranks must share */
            int32_t root;
            uint8_t op;
        } collective;
    };
} hd_piggyback;

/* All ranks must call these two. `deliver` gets each piggyback, from inside hd_channel_drain(). */
bool hd_channel_open(void (*deliver)(const hd_piggyback *piggyback));
void hd_channel_close(void);

/* Do all members of this communicator, which may be NULL, send and receive piggybacks? */
bool hd_channel_covers(const hd_mpi_comm *comm);

void hd_channel_send(int world_rank, const hd_piggyback *piggyback);

/* Delivers the piggybacks that have arrived. */
void hd_channel_drain(void);

/* Returns once every piggyback that any rank sent before its own call of this has been delivered.
 */
void hd_channel_settle(void);

/* Equal in all ranks of this launch, and in no other. */
uint32_t hd_channel_launch(void);
