/* The memory that a call reads or writes at this rank: for messages, collectives, one-sided
 * accesses and files. Safe before the call, as it looks at no argument that MPI ignores here, and
 * gives MPI no doubtful handle. Needs layouts; see layout.h. */
#pragma once

#include "inject/check/mpi/datatypes/layout.h"
#include "inject/mpi/state/comms.h"

typedef enum {
    HD_SENT,
    HD_RECEIVED,
} hd_direction;

/* A buffer has one part, except that of a collective with arrays of counts: one for each peer.
 * So has that of a neighbourhood collective at a grid's edge, with empty ones for MPI_PROC_NULL. */
typedef struct {
    const heddle_mpi_call *call;
    int buffer_at, count_at, displacements_at, type_at; /* positions of arguments, or -1 */
    int parts;
    int64_t repeats; /* a single part is so many times the count: once for each peer or partition */
    int summed;      /* or else the sum of so many counts */
    int count_index;
    uint64_t absent; /* a bit for each part whose neighbour is MPI_PROC_NULL */
} hd_mpi_buffer;

typedef struct {
    const char *address;
    int64_t count;           /* may be negative in a wrong call */
    const hd_layout *layout; /* NULL if the datatype is unknown or wrong */
} hd_mpi_part;

/* False if the call has no such buffer here: at a rank other than the root, for MPI_PROC_NULL, for
 * MPI_IN_PLACE (the other buffer is then read and written), and if the communicator is unknown.
 * `parts` is 0 where an array that it needs is NULL. */
bool hd_mpi_buffer_of(const heddle_mpi_call *call, hd_direction direction, hd_mpi_buffer *buffer);

hd_mpi_part hd_mpi_buffer_part(const hd_mpi_buffer *buffer, int index);

/* Is this rank the root of a call that has one? */
bool hd_mpi_is_root(const heddle_mpi_call *call, const hd_mpi_comm *comm);
