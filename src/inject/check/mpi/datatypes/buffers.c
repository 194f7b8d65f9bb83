#include "inject/check/mpi/datatypes/buffers.h"

#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/state/volume.h"

#define ABSENT_BITS 64

bool hd_mpi_is_root(const heddle_mpi_call *call, const hd_mpi_comm *comm)
{
    return hd_mpi_int_arg(call, HEDDLE_MPI_ARG_ROOT) == (comm->inter ? hd_mpi.ROOT : comm->rank);
}

/* How many times a collective's buffer holds its count; -1 if this rank has no such buffer. */
static int shares_of(const heddle_mpi_call *call, const hd_mpi_comm *comm, bool sent)
{
    bool rooted = heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_ROOT);
    bool root = rooted && hd_mpi_is_root(call, comm);
    int own = root && comm->inter ? -1 : 1, all = rooted && !root ? -1 : comm->peers;
    switch (call->description->base) {
    case HEDDLE_MPI_Bcast:
        return sent == root ? 1 : -1;
    case HEDDLE_MPI_Reduce:
        return sent ? own : root ? 1 : -1;
    case HEDDLE_MPI_Exscan:
        return sent || comm->rank ? 1 : -1;
    case HEDDLE_MPI_Gather:
    case HEDDLE_MPI_Gatherv:
    case HEDDLE_MPI_Allgather:
    case HEDDLE_MPI_Allgatherv:
        return sent ? own : all;
    case HEDDLE_MPI_Scatter:
    case HEDDLE_MPI_Scatterv:
        return sent ? all : own;
    case HEDDLE_MPI_Alltoall:
    case HEDDLE_MPI_Alltoallv:
    case HEDDLE_MPI_Alltoallw:
        return all;
    case HEDDLE_MPI_Neighbor_allgather:
    case HEDDLE_MPI_Neighbor_allgatherv:
        return sent ? hd_mpi_degree(comm, true) > 0 : hd_mpi_degree(comm, false);
    case HEDDLE_MPI_Neighbor_alltoall:
    case HEDDLE_MPI_Neighbor_alltoallv:
    case HEDDLE_MPI_Neighbor_alltoallw:
        return hd_mpi_degree(comm, sent);
    case HEDDLE_MPI_Reduce_scatter:
    case HEDDLE_MPI_Reduce_scatter_block:
        return sent ? comm->size : 1;
    default:
        return 1;
    }
}

/* A grid's edge has neighbours that are MPI_PROC_NULL. Their parts are neither read nor written. */
static uint64_t absent_neighbours(const hd_mpi_comm *comm)
{
    int topology = hd_mpi.UNDEFINED;
    heddle_MPI_Topo_test(&hd_mpi_direct, comm->handle, &topology);
    int degree = topology == hd_mpi.CART ? hd_mpi_degree(comm, true) : 0;
    uint64_t absent = 0;
    for (int i = 0; i < degree && i < ABSENT_BITS; i += 2) {
        int below = 0, above = 0;
        heddle_MPI_Cart_shift(&hd_mpi_direct, comm->handle, i / 2, 1, &below, &above);
        absent |= (uint64_t)((below == hd_mpi.PROC_NULL) | (above == hd_mpi.PROC_NULL) << 1) << i;
    }
    return absent;
}

/* False if nothing is left of the buffer. */
static bool leave_out_absent(hd_mpi_buffer *buffer, const hd_mpi_comm *comm, bool sent)
{
    heddle_mpi_function base = buffer->call->description->base;
    bool is_of_neighbours =
        base >= HEDDLE_MPI_Neighbor_allgather && base <= HEDDLE_MPI_Neighbor_alltoallw;
    uint64_t absent = is_of_neighbours ? absent_neighbours(comm) : 0;
    if (!absent)
        return true;
    if (sent && (base == HEDDLE_MPI_Neighbor_allgather || base == HEDDLE_MPI_Neighbor_allgatherv))
        return __builtin_popcountll(absent) < hd_mpi_degree(comm, true);
    buffer->absent = absent;
    if (buffer->displacements_at < 0) {
        buffer->parts = (int)buffer->repeats;
        buffer->repeats = 1;
    }
    return true;
}

static bool shape_collective(hd_mpi_buffer *buffer, bool sent)
{
    const heddle_mpi_call *call = buffer->call;
    const hd_mpi_comm *comm = hd_mpi_comm_of(call);
    if (!comm || !hd_mpi_running || hd_mpi_is_proc_null(call, HEDDLE_MPI_ARG_ROOT) ||
        call->args.words[buffer->buffer_at] == (uintptr_t)hd_mpi.IN_PLACE)
        return false;
    int shares = shares_of(call, comm, sent);
    if (buffer->count_at < 0)
        buffer->count_at = (int)call->description->at[HEDDLE_MPI_ARG_RECV_COUNT];
    if (!hd_mpi_is_array(call, buffer->count_at)) {
        buffer->repeats = shares;
    } else if (call->description->base == HEDDLE_MPI_Reduce_scatter) {
        buffer->summed = shares;
        buffer->count_index = sent ? 0 : comm->rank;
    } else {
        buffer->parts = shares;
        buffer->displacements_at = buffer->count_at + 1;
    }
    const int needed[] = {buffer->count_at, buffer->displacements_at, buffer->type_at};
    for (size_t i = 0; i < HD_COUNT(needed); i++)
        if (hd_mpi_is_array(call, needed[i]) && !call->args.words[needed[i]])
            buffer->parts = 0;
    return shares > 0 && leave_out_absent(buffer, comm, sent);
}

bool hd_mpi_buffer_of(const heddle_mpi_call *call, hd_direction direction, hd_mpi_buffer *buffer)
{
    const heddle_mpi_description *description = call->description;
    bool sent = direction == HD_SENT;
    const int8_t *at =
        &description->at[sent ? HEDDLE_MPI_ARG_SEND_BUFFER : HEDDLE_MPI_ARG_RECV_BUFFER];
    *buffer = (hd_mpi_buffer){call, at[0], at[1], -1, at[2], .parts = 1, .repeats = 1, .summed = 1};
    if (buffer->buffer_at < 0 || buffer->type_at < 0)
        return false;
    if (description->kind == HEDDLE_MPI_KIND_COLLECTIVE)
        return shape_collective(buffer, sent);
    if (description->base == HEDDLE_MPI_Psend_init || description->base == HEDDLE_MPI_Precv_init)
        buffer->repeats = call->args.Psend_init.partitions;
    if (sent && heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_OP) &&
        heddle_mpi_arg(call, HEDDLE_MPI_ARG_OP) == hd_mpi.NO_OP)
        return false;
    return !hd_mpi_is_proc_null(call, sent ? HEDDLE_MPI_ARG_DEST : HEDDLE_MPI_ARG_SOURCE) &&
           !hd_mpi_is_proc_null(call, HEDDLE_MPI_ARG_TARGET);
}

hd_mpi_part hd_mpi_buffer_part(const hd_mpi_buffer *buffer, int index)
{
    const heddle_mpi_call *call = buffer->call;
    uintptr_t address = call->args.words[buffer->buffer_at];
    uint64_t count = buffer->count_at < 0;
    for (int i = 0; buffer->count_at >= 0 && i < buffer->summed; i++)
        count +=
            (uint64_t)hd_mpi_integer_at(call, buffer->count_at, buffer->count_index + index + i);
    const hd_layout *layout = hd_layout_find(hd_mpi_handle_at(call, buffer->type_at, index));
    if (layout && buffer->displacements_at >= 0)
        address += (uint64_t)hd_mpi_integer_at(call, buffer->displacements_at, index) *
                   (uint64_t)(hd_mpi_is_array(call, buffer->type_at) ? 1 : layout->extent);
    else if (layout && buffer->absent)
        address += (uint64_t)index * count * (uint64_t)layout->extent;
    if (index < ABSENT_BITS && buffer->absent >> index & 1)
        count = 0;
    return (hd_mpi_part){(const char *)address, (int64_t)(count * (uint64_t)buffer->repeats),
                         layout};
}
