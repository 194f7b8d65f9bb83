/* The check's own messages, called notes. They travel on a private copy of MPI_COMM_WORLD, so the
 * program can never meet one. Sending never blocks, and notes from one rank keep their order. */
#pragma once

#include "inject/check/mpi/datatypes/signature.h"
#include "inject/check/mpi/verdict.h"
#include "inject/mpi/state/comms.h"

typedef enum {
    HD_NOTE_MESSAGE,    /* goes just before the program's message */
    HD_NOTE_WITHDRAWN,  /* that message failed or was cancelled */
    HD_NOTE_UNRECEIVED, /* comes back to its sender at the end */
    HD_NOTE_COLLECTIVE,
} hd_note_kind;

typedef struct {
    uint8_t kind;
    bool vague;   /* a datatype is unknown or an argument wrong: the signatures mean nothing */
    bool logged;  /* see order_log.h */
    int32_t rank; /* the sender's, in the communicator */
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
} hd_note;

/* All ranks must call these two. `hear` gets each note, from inside hd_channel_drain(). */
bool hd_channel_open(void (*hear)(const hd_note *note));
void hd_channel_close(void);

/* Do all members of this communicator, which may be NULL, send and hear notes? */
bool hd_channel_covers(const hd_mpi_comm *comm);

void hd_channel_send(int world_rank, const hd_note *note);

/* Hears the notes that have arrived. */
void hd_channel_drain(void);

/* Returns once every note that any rank sent before its own call of this has been heard. */
void hd_channel_settle(void);

/* Equal in all ranks of this launch, and in no other. */
uint32_t hd_channel_launch(void);
