/* Who belongs to each communicator, window and file. Kept by the innermost tool, so every other
 * tool finds a new one as soon as heddle_mpi_next() returns. No message is sent for any of this. */
#pragma once

#include "inject/mpi/entry/tool.h"

#define HD_MPI_WORLD_ID 1

typedef struct {
    heddle_mpi_handle handle;
    /* Equal in all members, and never used again. Two communicators that were made from groups
     * alone with the same members, by threads at the same time, may have theirs swapped. */
    uint64_t id;
    uint32_t index;       /* small; a later communicator gets it once this one is freed */
    heddle_mpi_type type; /* COMM, WIN or FILE */
    int rank, size;       /* in the local group */
    int peers;            /* what ranks in calls refer to: the remote size, or else the size */
    bool inter;
    bool like_world;   /* its ranks are world ranks */
    bool spans_worlds; /* it joins spawned or connected jobs, whose ids for it differ from ours */
    uint64_t children; /* made from it so far by calls that all its members make */
    uintptr_t made_at; /* the site of the call that made it, or 0 */
    struct hd_window *window; /* what the check `mpi` knows of a window, or NULL */
} hd_mpi_comm;

/* NULL for a handle that is invalid, freed or made by an extension. Never calls MPI, so it is safe
 * before a call has checked the handle. The record stays readable for ever, but describes another
 * communicator some time after this one is freed. */
const hd_mpi_comm *hd_mpi_comm_find(heddle_mpi_handle handle);

/* That of the call's COMM, WIN or FILE argument, if it is passed by value. */
const hd_mpi_comm *hd_mpi_comm_of(const heddle_mpi_call *call);

/* The one that a call such as MPI_Comm_free or MPI_File_close is about to free. */
const hd_mpi_comm *hd_mpi_comm_to_free(const heddle_mpi_call *call);

/* Must all members of its communicator, window or file call this function in the same order?
 * Each such call has a number there, by which findings name it. */
bool hd_mpi_is_collective(heddle_mpi_function function);

int hd_mpi_translate_rank(const hd_mpi_comm *comm, int rank);

/* The world rank of a rank as calls name it, so in the remote group of an intercommunicator.
 * HD_NO_RANK for special and invalid ranks, a process of another world, and a NULL `comm`.
 * Answers are cached; a new one asks MPI, which can take time in proportion to the job's size. */
static inline int hd_mpi_world_rank(const hd_mpi_comm *comm, int rank)
{
    if (!comm || rank < 0 || rank >= comm->peers)
        return HD_NO_RANK;
    return comm->like_world ? rank : hd_mpi_translate_rank(comm, rank);
}

/* The same for a rank of the local group, uncached. */
int hd_mpi_local_world_rank(const hd_mpi_comm *comm, int rank);
