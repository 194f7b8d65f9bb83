#include "inject/mpi/tools/operations.h"

#include "core/base/hash.h"
#include "core/memory/map.h"
#include "inject/fault/snapshot.h"
#include "inject/mpi/entry/place.h"
#include "inject/runtime/process.h"

#define OPERATIONS_MAX (1 << 18)
#define COMMS_MAX (1 << 16)
#define CHANNELS_MAX (1 << 14)

static heddle_spinlock lock;
static hd_table operations, members, channels;
static hd_operation_id first_free; /* a free record's `number` is the next */
static hd_map channel_of = HD_MAP_OF(hd_channel_record *);

void hd_operations_start(void)
{
    hd_segment *segment = hd_process_segment();
    hd_table_init(&operations, segment, HD_KIND_OPERATION, HD_OWNER_PROCESS,
                  sizeof(hd_operation_record), OPERATIONS_MAX);
    hd_table_init(&members, segment, HD_KIND_MEMBER, HD_OWNER_PROCESS, sizeof(hd_member_record),
                  COMMS_MAX);
    hd_table_init(&channels, segment, HD_KIND_CHANNEL, HD_OWNER_PROCESS, sizeof(hd_channel_record),
                  CHANNELS_MAX);
}

static hd_operation_record *record_of(hd_operation_id id)
{
    return id && id != HD_OPERATION_VOID ? hd_table_at(&operations, id - 1) : NULL;
}

static hd_operation_id add(hd_operation_record operation)
{
    hd_mpi_acquire(&lock);
    hd_operation_id id = first_free;
    uint32_t index;
    if (id)
        first_free = (hd_operation_id)record_of(id)->number;
    else if (hd_table_append(&operations, 1, &index))
        id = index + 1;
    if (id)
        *record_of(id) = operation;
    else
        hd_own_exit_record()->uncounted = true;
    hd_mpi_release(&lock);
    return id;
}

void hd_operation_free(hd_operation_id id)
{
    if (!record_of(id))
        return;
    hd_mpi_acquire(&lock);
    *record_of(id) = (hd_operation_record){.number = first_free};
    first_free = id;
    hd_mpi_release(&lock);
}

hd_member_record *hd_membership(const hd_mpi_comm *comm)
{
    if (!comm || comm->spans_worlds || comm->type != HEDDLE_MPI_TYPE_COMM)
        return NULL;
    hd_member_record *member = hd_table_reach(&members, comm->index);
    if (member && member->comm != comm->id)
        *member =
            (hd_member_record){.comm = comm->id,
                               .made_at = comm->made_at ? hd_mpi_site_frame(comm->made_at) : 0,
                               .members = comm->size + (comm->inter ? comm->peers : 0),
                               .inter = comm->inter};
    return member;
}

hd_operation_id hd_operation_of_message(const heddle_mpi_call *call, hd_operation_kind kind)
{
    bool sends = kind == HD_OPERATION_SEND;
    int rank = (int)heddle_mpi_arg(call, sends ? HEDDLE_MPI_ARG_DEST : HEDDLE_MPI_ARG_SOURCE);
    int tag = (int)heddle_mpi_arg(call, sends ? HEDDLE_MPI_ARG_SEND_TAG : HEDDLE_MPI_ARG_RECV_TAG);
    if (rank == hd_mpi.PROC_NULL)
        return HD_OPERATION_VOID;
    const hd_mpi_comm *comm = hd_mpi_comm_of(call);
    if (!hd_membership(comm))
        return 0;
    int peer = hd_mpi_world_rank(comm, rank);
    if (peer == HD_NO_RANK && (sends || rank != hd_mpi.ANY_SOURCE))
        return 0;
    return add((hd_operation_record){.comm = comm->id,
                                     .peer = peer == HD_NO_RANK ? HD_ANY : peer,
                                     .tag = tag < 0 ? HD_ANY : tag,
                                     .function = (uint16_t)call->function,
                                     .kind = kind});
}

hd_operation_id hd_operation_of_collective(const heddle_mpi_call *call)
{
    hd_member_record *member = hd_membership(hd_mpi_comm_of(call));
    if (!member)
        return 0;
    bool has_root = heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_ROOT) && !member->inter;
    return add((hd_operation_record){
        .comm = member->comm,
        .number = ++member->entered,
        .peer = has_root ? (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_ROOT) : HD_ANY,
        .function = (uint16_t)call->function,
        .kind = HD_OPERATION_COLLECTIVE});
}

static void count_message(uint64_t comm, int peer, int tag, bool sent)
{
    uint64_t key = hd_hash_pair(comm, (uint64_t)(uint32_t)peer << 32 | (uint32_t)tag);
    hd_mpi_acquire(&lock);
    hd_channel_record **channel =
        hd_own_exit_record()->uncounted ? NULL : hd_map_reach(&channel_of, key);
    if (channel && !*channel && (*channel = hd_table_append(&channels, 1, NULL)))
        **channel = (hd_channel_record){.comm = comm, .peer = peer, .tag = tag};
    if (!channel || !*channel || peer < 0)
        hd_own_exit_record()->uncounted = true;
    else if (sent)
        (*channel)->sent++;
    else
        (*channel)->received++;
    hd_mpi_release(&lock);
}

void hd_operation_activate(hd_operation_id id)
{
    hd_operation_record *operation = record_of(id);
    if (!operation)
        return;
    operation->active = true;
    if (operation->kind == HD_OPERATION_SEND)
        count_message(operation->comm, operation->peer, operation->tag, true);
}

void hd_operation_await(hd_operation_id id, uint32_t thread, hd_wait_record *wait)
{
    hd_operation_record *operation = record_of(id);
    wait->opaque |= !id;
    if (operation) {
        operation->thread = thread;
        operation->serial = wait->serial;
    }
}

/* The communicator may have been freed since the receive was posted. */
static int wildcard_source(const hd_mpi_comm *comm, uint64_t id, int rank)
{
    bool exists = comm && comm->id == id && hd_mpi_comm_find(comm->handle) == comm;
    return exists ? hd_mpi_world_rank(comm, rank) : HD_NO_RANK;
}

void hd_operation_complete(hd_operation_id id, const hd_mpi_comm *comm, const void *status)
{
    hd_operation_record *operation = record_of(id);
    if (!operation || !operation->active)
        return;
    operation->active = false;
    if (operation->kind != HD_OPERATION_RECEIVE)
        return;
    if (!status) {
        hd_own_exit_record()->uncounted = true;
        return;
    }
    heddle_mpi_envelope envelope = heddle_mpi_envelope_at(&hd_mpi, status, 0);
    count_message(operation->comm,
                  operation->peer == HD_ANY
                      ? wildcard_source(comm, operation->comm, envelope.source)
                      : operation->peer,
                  operation->tag == HD_ANY ? envelope.tag : operation->tag, false);
}
