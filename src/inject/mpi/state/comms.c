#include "inject/mpi/state/comms.h"

#include "core/memory/map.h"
#include "core/os/memory.h"
#include "inject/mpi/entry/arguments.h"

#define RECORDS_PER_BLOCK 256
#define CACHED_RANKS 4096

typedef struct record {
    hd_mpi_comm comm;
    struct record *next_free;
} record;

static heddle_spinlock lock;
static hd_map by_handle = HD_MAP_OF(record *), orphans = HD_MAP_OF(uint64_t);
static record *free_records;
static uint32_t record_count;
static const hd_mpi_comm *_Atomic world;
static heddle_mpi_handle world_group;

static struct {
    uint64_t id;
    int rank, world_rank;
} cached_ranks[CACHED_RANKS];

static record *take_record(void)
{
    record *block = free_records ? NULL : hd_os_map(RECORDS_PER_BLOCK * sizeof *block);
    for (int i = RECORDS_PER_BLOCK - 1; block && i >= 0; i--) {
        block[i] = (record){.comm.index = record_count + i, .next_free = free_records};
        free_records = &block[i];
    }
    record_count += block ? RECORDS_PER_BLOCK : 0;
    record *taken = free_records;
    if (taken)
        free_records = taken->next_free;
    return taken;
}

void hd_mpi_comms_add(const hd_mpi_comm *facts)
{
    hd_mpi_acquire(&lock);
    record *fresh = take_record();
    record **entry = fresh ? hd_map_reach(&by_handle, facts->handle) : NULL;
    if (entry) {
        uint32_t index = fresh->comm.index;
        fresh->comm = *facts;
        fresh->comm.index = index;
        *entry = fresh;
        if (facts->id == HD_MPI_WORLD_ID)
            world = &fresh->comm;
    }
    hd_mpi_release(&lock);
}

void hd_mpi_comms_remove(const hd_mpi_comm *comm)
{
    record *old = (record *)comm;
    hd_mpi_acquire(&lock);
    /* Another thread may have been given the same handle already. */
    record **entry = hd_map_find(&by_handle, comm->handle);
    if (entry && *entry == old)
        hd_map_remove(&by_handle, entry);
    old->next_free = free_records;
    free_records = old;
    hd_mpi_release(&lock);
}

const hd_mpi_comm *hd_mpi_comm_find(heddle_mpi_handle handle)
{
    if (handle == hd_mpi.COMM_WORLD)
        return world;
    hd_mpi_acquire(&lock);
    record **entry = hd_map_find(&by_handle, handle);
    const hd_mpi_comm *comm = entry ? &(*entry)->comm : NULL;
    hd_mpi_release(&lock);
    return comm;
}

const hd_mpi_comm *hd_mpi_comm_of(const heddle_mpi_call *call)
{
    for (heddle_mpi_role role = HEDDLE_MPI_ARG_COMM; role <= HEDDLE_MPI_ARG_FILE; role++)
        if (heddle_mpi_has_arg(call, role))
            return hd_mpi_comm_find(heddle_mpi_arg(call, role));
    return NULL;
}

const hd_mpi_comm *hd_mpi_comm_to_free(const heddle_mpi_call *call)
{
    return call->args.words[0] ? hd_mpi_comm_find(hd_mpi_handle_at(call, 0, 0)) : NULL;
}

uint64_t hd_mpi_comms_count_child(const hd_mpi_comm *parent)
{
    return ++((hd_mpi_comm *)parent)->children;
}

uint64_t hd_mpi_comms_count_orphan(uint64_t members)
{
    hd_mpi_acquire(&lock);
    uint64_t *count = hd_map_reach(&orphans, members >> 1);
    uint64_t number = count ? ++*count : 0;
    hd_mpi_release(&lock);
    return number;
}

void hd_mpi_comms_set_world(heddle_mpi_handle group)
{
    hd_mpi_comms_drop_world();
    world_group = group;
}

void hd_mpi_comms_drop_world(void)
{
    if (world_group)
        heddle_MPI_Group_free(&hd_mpi_direct, &world_group);
    world_group = 0;
}

static int ask_world_rank(const hd_mpi_comm *comm, bool remote, int rank)
{
    const heddle_mpi_call *mpi = &hd_mpi_direct;
    heddle_mpi_handle group = 0, everyone = world_group;
    if (!hd_mpi_running)
        return HD_NO_RANK;
    int error =
        comm->type == HEDDLE_MPI_TYPE_WIN    ? heddle_MPI_Win_get_group(mpi, comm->handle, &group)
        : comm->type == HEDDLE_MPI_TYPE_FILE ? heddle_MPI_File_get_group(mpi, comm->handle, &group)
        : remote ? heddle_MPI_Comm_remote_group(mpi, comm->handle, &group)
                 : heddle_MPI_Comm_group(mpi, comm->handle, &group);
    if (error)
        return HD_NO_RANK;
    int world_rank = HD_NO_RANK;
    if (everyone || (world && !heddle_MPI_Comm_group(mpi, hd_mpi.COMM_WORLD, &everyone)))
        heddle_MPI_Group_translate_ranks(mpi, group, 1, &rank, everyone, &world_rank);
    if (everyone && !world_group)
        heddle_MPI_Group_free(mpi, &everyone);
    heddle_MPI_Group_free(mpi, &group);
    return world_rank < 0 ? HD_NO_RANK : world_rank;
}

int hd_mpi_local_world_rank(const hd_mpi_comm *comm, int rank)
{
    return comm->like_world ? rank : ask_world_rank(comm, false, rank);
}

int hd_mpi_translate_rank(const hd_mpi_comm *comm, int rank)
{
    __typeof__(*cached_ranks) *cached = &cached_ranks[(comm->id + (uint64_t)rank) % CACHED_RANKS];
    hd_mpi_acquire(&lock);
    __typeof__(*cached_ranks) known = *cached;
    hd_mpi_release(&lock);
    if (known.id == comm->id && known.rank == rank)
        return known.world_rank;

    known.id = comm->id;
    known.rank = rank;
    known.world_rank = ask_world_rank(comm, comm->inter, rank);
    hd_mpi_acquire(&lock);
    *cached = known;
    hd_mpi_release(&lock);
    return known.world_rank;
}

bool hd_mpi_is_collective(heddle_mpi_function function)
{
    const heddle_mpi_description *description = &hd_mpi_descriptions[function];
    switch (description->base) {
    case HEDDLE_MPI_Comm_create_group:
    case HEDDLE_MPI_Intercomm_create:
        return false;
    case HEDDLE_MPI_Win_fence:
    case HEDDLE_MPI_Win_free:
    case HEDDLE_MPI_File_open:
    case HEDDLE_MPI_File_close:
    case HEDDLE_MPI_File_set_view:
    case HEDDLE_MPI_File_set_size:
    case HEDDLE_MPI_File_sync:
        return true;
    default:
        return description->kind == HEDDLE_MPI_KIND_COLLECTIVE ||
               hd_mpi_creates_window(description) ||
               (description->kind == HEDDLE_MPI_KIND_NEW_COMM &&
                description->at[HEDDLE_MPI_ARG_COMM] >= 0);
    }
}
