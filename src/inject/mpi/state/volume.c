#include "inject/mpi/state/volume.h"

#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"

/* The handle of one of MPICH's predefined types holds its size. */
#define MPICH_KIND_MASK 0xfc000000U
#define MPICH_BUILTIN_TYPE 0x4c000000U

#define KNOWN_TYPE_BITS 8

typedef struct {
    heddle_mpi_role count, type;
} side;

static const side sent = {HEDDLE_MPI_ARG_SEND_COUNT, HEDDLE_MPI_ARG_SEND_TYPE};
static const side received = {HEDDLE_MPI_ARG_RECV_COUNT, HEDDLE_MPI_ARG_RECV_TYPE};

/* The sizes of predefined types, whose handles are never given to others; 0 for a derived type.
 * A place is filled once, by the thread that sets its handle. */
static struct {
    _Atomic heddle_mpi_handle datatype;
    _Atomic int64_t size;
} known_types[1 << KNOWN_TYPE_BITS];

static HD_NOINLINE int64_t ask_size(heddle_mpi_handle datatype, size_t place)
{
    typedef int size_query(heddle_mpi_handle, int64_t *);
    /* Called without the stack's help, as this is on the path of every send of a derived type. */
    size_query *ask = (size_query *)(uintptr_t)hd_mpi_targets[2 * HEDDLE_MPI_Type_size_x + 1];
    int64_t size = 0;
    if (!ask || ask(datatype, &size))
        return 0;
    heddle_mpi_handle none = 0;
    if (!known_types[place].datatype &&
        atomic_compare_exchange_strong(&known_types[place].datatype, &none, datatype) &&
        hd_mpi_ask_envelope(datatype).combiner == hd_mpi.COMBINER_NAMED)
        known_types[place].size = size;
    return size;
}

uint64_t hd_mpi_bytes_of(int64_t count, heddle_mpi_handle datatype)
{
    if (count <= 0 || !hd_mpi_running || datatype == hd_mpi.DATATYPE_NULL)
        return 0;
    if (hd_mpi.identity.abi == HEDDLE_MPI_ABI_MPICH &&
        (datatype & MPICH_KIND_MASK) == MPICH_BUILTIN_TYPE)
        return (uint64_t)count * (datatype >> 8 & 0xff);
    size_t place = datatype * 0x9e3779b97f4a7c15ULL >> (64 - KNOWN_TYPE_BITS);
    int64_t size = known_types[place].datatype == datatype ? known_types[place].size : 0;
    if (HD_UNLIKELY(!size))
        size = ask_size(datatype, place);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static uint64_t piece(const heddle_mpi_call *call, side which, int index)
{
    heddle_mpi_handle type =
        hd_mpi_handle_at(call, call->description->at[which.type], (size_t)index);
    bool counted = heddle_mpi_has_arg(call, which.count);
    return hd_mpi_bytes_of(counted ? hd_mpi_count_arg(call, which.count, (size_t)index) : 1, type);
}

static uint64_t pieces(const heddle_mpi_call *call, side which, int count)
{
    if (!hd_mpi_is_array(call, call->description->at[which.count]))
        return piece(call, which, 0) * (uint64_t)count;
    uint64_t bytes = 0;
    for (int index = 0; index < count; index++)
        bytes += piece(call, which, index);
    return bytes;
}

int hd_mpi_degree(const hd_mpi_comm *comm, bool outward)
{
    const heddle_mpi_call *mpi = &hd_mpi_direct;
    int topology = hd_mpi.UNDEFINED, degree = 0, other, weighted;
    heddle_MPI_Topo_test(mpi, comm->handle, &topology);
    if (topology == hd_mpi.CART && !heddle_MPI_Cartdim_get(mpi, comm->handle, &degree))
        return 2 * degree;
    if (topology == hd_mpi.GRAPH)
        heddle_MPI_Graph_neighbors_count(mpi, comm->handle, comm->rank, &degree);
    else if (topology == hd_mpi.DIST_GRAPH)
        heddle_MPI_Dist_graph_neighbors_count(mpi, comm->handle, outward ? &other : &degree,
                                              outward ? &degree : &other, &weighted);
    return degree;
}

static bool is_in_place(const heddle_mpi_call *call, heddle_mpi_role buffer)
{
    return heddle_mpi_arg(call, buffer) == (uintptr_t)hd_mpi.IN_PLACE;
}

/* Reads no argument that MPI ignores at this rank, as those may hold anything. */
static uint64_t collective_volume(const heddle_mpi_call *call)
{
    const hd_mpi_comm *comm = hd_mpi_comm_of(call);
    bool rooted = heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_ROOT);
    int root = rooted ? (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_ROOT) : 0;
    if (!comm || call->description->base == HEDDLE_MPI_Barrier || root == hd_mpi.PROC_NULL)
        return 0;
    bool lone_root = root == hd_mpi.ROOT; /* of an intercommunicator */
    bool in_place = is_in_place(call, HEDDLE_MPI_ARG_SEND_BUFFER);
    switch (call->description->base) {
    case HEDDLE_MPI_Gather:
    case HEDDLE_MPI_Gatherv:
    case HEDDLE_MPI_Allgather:
    case HEDDLE_MPI_Allgatherv:
        if (lone_root)
            return pieces(call, received, comm->peers);
        return in_place ? piece(call, received, comm->rank) : piece(call, sent, 0);
    case HEDDLE_MPI_Scatter:
    case HEDDLE_MPI_Scatterv:
        if (lone_root)
            return pieces(call, sent, comm->peers);
        return is_in_place(call, HEDDLE_MPI_ARG_RECV_BUFFER) ? piece(call, sent, comm->rank)
                                                             : piece(call, received, 0);
    case HEDDLE_MPI_Alltoall:
    case HEDDLE_MPI_Alltoallv:
    case HEDDLE_MPI_Alltoallw:
        return pieces(call, in_place ? received : sent, comm->peers);
    case HEDDLE_MPI_Neighbor_alltoall:
    case HEDDLE_MPI_Neighbor_alltoallv:
    case HEDDLE_MPI_Neighbor_alltoallw:
        return pieces(call, sent, hd_mpi_degree(comm, true));
    case HEDDLE_MPI_Reduce_scatter:
    case HEDDLE_MPI_Reduce_scatter_block:
        return pieces(call, received, comm->size);
    default:
        return piece(call, sent, 0);
    }
}

uint64_t hd_mpi_volume(const heddle_mpi_call *call)
{
    const heddle_mpi_description *description = call->description;
    if (description->kind == HEDDLE_MPI_KIND_COLLECTIVE)
        return collective_volume(call);
    bool sends = heddle_mpi_has_arg(call, sent.type);
    if (description->kind == HEDDLE_MPI_KIND_ACCESS) {
        if (hd_mpi_is_proc_null(call, HEDDLE_MPI_ARG_TARGET))
            return 0;
        sends = sends && !(heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_OP) &&
                           heddle_mpi_arg(call, HEDDLE_MPI_ARG_OP) == hd_mpi.NO_OP);
    }
    if ((!sends && !heddle_mpi_has_arg(call, received.type)) ||
        hd_mpi_is_proc_null(call, sends ? HEDDLE_MPI_ARG_DEST : HEDDLE_MPI_ARG_SOURCE))
        return 0;
    uint64_t bytes = piece(call, sends ? sent : received, 0);
    if (description->base == HEDDLE_MPI_Psend_init || description->base == HEDDLE_MPI_Precv_init)
        bytes *= (uint64_t)call->args.Psend_init.partitions;
    return bytes;
}
