/* The innermost tool: follows MPI's start and end, and communicators as they come and go. */
#include "inject/mpi/state/comms.h"

#include "core/base/hash.h"
#include "core/job/run_folder.h"
#include "core/memory/arena.h"
#include "core/memory/map.h"
#include "core/os/file.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/runtime/process.h"

#define CACHED_RANKS 4096
#define ORPHAN_LOOKS 256

typedef struct record {
    hd_mpi_comm comm;
    struct record *next_free;
} record;

bool hd_mpi_running, hd_mpi_concurrent;

static const heddle_mpi_call *const mpi = &hd_mpi_direct;
static atomic_int starts; /* MPI_Init and sessions that have not ended */
static heddle_spinlock lock;
static hd_map by_handle = HD_MAP_OF(record *), orphans = HD_MAP_OF(uint64_t);
static record *free_records;
static uint32_t record_count;
static const hd_mpi_comm *_Atomic known_world;
static heddle_mpi_handle world_group;

static struct {
    uint64_t id;
    int rank, world_rank;
} cached_ranks[CACHED_RANKS];

static void add_comm(const hd_mpi_comm *facts)
{
    hd_mpi_acquire(&lock);
    record *fresh = free_records ? free_records : hd_arena_allocate(sizeof *fresh);
    record **entry = fresh ? hd_map_reach(&by_handle, facts->handle) : NULL;
    if (entry) {
        uint32_t index = free_records ? fresh->comm.index : record_count++;
        free_records = fresh->next_free;
        fresh->comm = *facts;
        fresh->comm.index = index;
        *entry = fresh;
        if (facts->id == HD_MPI_WORLD_ID)
            known_world = &fresh->comm;
    }
    hd_mpi_release(&lock);
}

static void remove_comm(const hd_mpi_comm *comm)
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
        return known_world;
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

static uint64_t count_orphan(uint64_t members)
{
    hd_mpi_acquire(&lock);
    uint64_t *count = hd_map_reach(&orphans, members);
    uint64_t number = count ? ++*count : 0;
    hd_mpi_release(&lock);
    return number;
}

static void drop_world_group(void)
{
    if (world_group)
        heddle_MPI_Group_free(&hd_mpi_direct, &world_group);
    world_group = 0;
}

static int ask_world_rank(const hd_mpi_comm *comm, bool remote, int rank)
{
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
    if (everyone || (known_world && !heddle_MPI_Comm_group(mpi, hd_mpi.COMM_WORLD, &everyone)))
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

/* The heddle of each rank needs the number, to know which of them ends last. */
static void tell_size(int32_t size)
{
    int folder = hd_folder_open_own(hd_process_header()->parts);
    if (folder < 0)
        return;
    int file = hd_file_open_in(folder, HD_FILE_SIZE, HD_FILE_NEW);
    hd_file_close(folder);
    if (file < 0)
        return;
    hd_file_write_at(file, &size, sizeof size, 0);
    hd_file_close(file);
}

/* MPI knows better than a launcher's variables, which may be missing or inherited. */
static void set_rank(int rank, int size)
{
    if (!hd_process_is_measured())
        return;
    hd_segment_header *header = hd_process_header();
    if (header->rank == rank && header->ranks == 0 && size > 1)
        tell_size(size);
    header->rank = rank;
    header->ranks = size;
}

static hd_mpi_comm describe(heddle_mpi_handle handle, uintptr_t site)
{
    hd_mpi_comm comm = {.handle = handle, .type = HEDDLE_MPI_TYPE_COMM, .made_at = site};
    int inter = 0;
    heddle_MPI_Comm_rank(mpi, handle, &comm.rank);
    heddle_MPI_Comm_size(mpi, handle, &comm.size);
    heddle_MPI_Comm_test_inter(mpi, handle, &inter);
    comm.inter = inter;
    comm.peers = comm.size;
    if (inter)
        heddle_MPI_Comm_remote_size(mpi, handle, &comm.peers);
    return comm;
}

/* Of up to `looks` members, spread evenly from the first to the last. */
static uint64_t hash_group(hd_mpi_comm *comm, bool remote, int looks)
{
    int size = remote ? comm->peers : comm->size, steps = HD_MAX(HD_MIN(size, looks) - 1, 1);
    uint64_t hash = (uint64_t)size;
    for (int step = 0; step <= steps; step++) {
        int rank = (int)((int64_t)step * (size - 1) / steps);
        int world_rank =
            remote ? hd_mpi_world_rank(comm, rank) : hd_mpi_local_world_rank(comm, rank);
        comm->spans_worlds |= world_rank == HD_NO_RANK;
        hash = hd_hash_pair(hash, world_rank);
    }
    return hash;
}

/* Equal on both sides of an intercommunicator. Asking for all members would take quadratic time in
 * Open MPI. */
static uint64_t hash_members(hd_mpi_comm *comm, int looks)
{
    uint64_t hash = hash_group(comm, false, looks);
    if (comm->inter) {
        /* A passing id keeps these answers apart in the cache. */
        comm->id = hd_hash_pair(hash, count_orphan(0));
        hash += hash_group(comm, true, looks);
    }
    return hash;
}

/* Members count how many they have made with the same others, so the hash must tell groups apart.
 */
static void add_orphan(heddle_mpi_handle handle, uintptr_t site, int tag)
{
    hd_mpi_comm comm = describe(handle, site);
    uint64_t members = hd_hash_pair(hash_members(&comm, ORPHAN_LOOKS), tag);
    comm.id = hd_hash_pair(members, count_orphan(members));
    add_comm(&comm);
}

static void add_copy(const hd_mpi_comm *parent, heddle_mpi_handle handle, heddle_mpi_type type,
                     uintptr_t site)
{
    hd_mpi_comm comm = *parent;
    comm.id = hd_hash_pair(parent->id, ++((hd_mpi_comm *)parent)->children);
    comm.handle = handle;
    comm.type = type;
    comm.children = 0;
    comm.made_at = site;
    add_comm(&comm);
}

static void add_part(const hd_mpi_comm *parent, heddle_mpi_handle handle, uintptr_t site)
{
    uint64_t number = ++((hd_mpi_comm *)parent)->children;
    if (handle == hd_mpi.COMM_NULL)
        return;
    hd_mpi_comm comm = describe(handle, site);
    comm.spans_worlds = parent->spans_worlds;
    comm.id = hd_hash_pair(hd_hash_pair(parent->id, number), hash_members(&comm, 2));
    add_comm(&comm);
}

static int on_new_comm(heddle_mpi_call *call, void *state)
{
    (void)state;
    int error = heddle_mpi_next(call);
    if (error || !hd_mpi_running)
        return error;
    heddle_mpi_handle handle = hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_NEW_COMM);
    const hd_mpi_comm *parent = hd_mpi_comm_of(call);
    switch (call->function) {
    case HEDDLE_MPI_Comm_dup:
    case HEDDLE_MPI_Comm_dup_with_info:
    case HEDDLE_MPI_Comm_idup: /* not usable yet, so it must not be asked anything */
    case HEDDLE_MPI_Comm_idup_with_info:
        if (parent)
            add_copy(parent, handle, HEDDLE_MPI_TYPE_COMM, call->site);
        return 0;
    case HEDDLE_MPI_Comm_create_group:
    case HEDDLE_MPI_Intercomm_create:
        parent = NULL;
        break;
    default:
        break;
    }
    if (parent)
        add_part(parent, handle, call->site);
    else if (handle != hd_mpi.COMM_NULL)
        add_orphan(handle, call->site,
                   call->function == HEDDLE_MPI_Comm_create_group ? call->args.Comm_create_group.tag
                                                                  : 0);
    return 0;
}

static int on_get_parent(heddle_mpi_call *call, void *state)
{
    (void)state;
    int error = heddle_mpi_next(call);
    if (error || !hd_mpi_running)
        return error;
    heddle_mpi_handle handle = hd_mpi_handle_at(call, 0, 0);
    if (handle != hd_mpi.COMM_NULL && !hd_mpi_comm_find(handle))
        add_orphan(handle, 0, 0);
    return 0;
}

/* A new window or file is the last argument. */
static int on_open(heddle_mpi_call *call, void *state)
{
    (void)state;
    int error = heddle_mpi_next(call), last = call->description->arity - 1;
    heddle_mpi_type type = hd_mpi_parameter(call->description, last)->type;
    const hd_mpi_comm *parent = hd_mpi_comm_of(call);
    if (!error && parent)
        add_copy(parent, hd_mpi_handle_at(call, last, 0), type, call->site);
    return error;
}

static int on_free(heddle_mpi_call *call, void *state)
{
    (void)state;
    const hd_mpi_comm *comm = hd_mpi_comm_to_free(call);
    int error = heddle_mpi_next(call);
    if (!error && comm)
        remove_comm(comm);
    return error;
}

/* MPI itself is asked, because the program's own stubs may have answered its MPI_Init. */
static void notice_world(void)
{
    int initialized = 0, finalized = 0, level = hd_mpi.THREAD_SINGLE;
    heddle_MPI_Initialized(mpi, &initialized);
    heddle_MPI_Finalized(mpi, &finalized);
    if (!initialized || finalized || hd_mpi_comm_find(hd_mpi.COMM_WORLD))
        return;
    heddle_MPI_Query_thread(mpi, &level);
    hd_mpi_concurrent |= level == hd_mpi.THREAD_MULTIPLE;
    hd_mpi_running = ++starts;

    hd_mpi_comm world = describe(hd_mpi.COMM_WORLD, 0), self = describe(hd_mpi.COMM_SELF, 0);
    world.id = HD_MPI_WORLD_ID;
    world.like_world = true;
    self.id = hd_hash_pair(HD_MPI_WORLD_ID, ~(uint64_t)world.rank);
    add_comm(&world);
    add_comm(&self);
    set_rank(world.rank, world.size);
}

static int on_init(heddle_mpi_call *call, void *state)
{
    (void)state;
    int error = heddle_mpi_next(call);
    if (!error)
        notice_world();
    return error;
}

static int on_session_init(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_concurrent = true;
    int error = heddle_mpi_next(call), rank, size;
    if (error || starts++)
        return error;
    hd_mpi_running = true;
    heddle_mpi_handle group = 0;
    heddle_mpi_handle session = heddle_mpi_handle_at(&hd_mpi, call->args.Session_init.session, 0);
    if (heddle_MPI_Group_from_session_pset(mpi, session, "mpi://WORLD", &group))
        return 0;
    drop_world_group();
    world_group = group;
    if (!heddle_MPI_Group_rank(mpi, group, &rank) && !heddle_MPI_Group_size(mpi, group, &size))
        set_rank(rank, size);
    return 0;
}

static int on_end(heddle_mpi_call *call, void *state)
{
    (void)state;
    if (call->function == HEDDLE_MPI_Session_finalize)
        drop_world_group();
    int error = heddle_mpi_next(call);
    if (!error && starts)
        hd_mpi_running = --starts;
    return error;
}

static bool start(heddle_mpi_setup *setup)
{
    heddle_mpi_wrapper **wrap = setup->wrappers;
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        const heddle_mpi_description *description = &hd_mpi_descriptions[function];
        if (description->kind == HEDDLE_MPI_KIND_NEW_COMM)
            wrap[function] = on_new_comm;
        else if (hd_mpi_creates_window(description) || function == HEDDLE_MPI_File_open)
            wrap[function] = on_open;
    }
    wrap[HEDDLE_MPI_Comm_get_parent] = on_get_parent;
    wrap[HEDDLE_MPI_Comm_free] = wrap[HEDDLE_MPI_Comm_disconnect] = on_free;
    wrap[HEDDLE_MPI_Win_free] = wrap[HEDDLE_MPI_File_close] = on_free;
    wrap[HEDDLE_MPI_Init] = wrap[HEDDLE_MPI_Init_thread] = on_init;
    wrap[HEDDLE_MPI_Session_init] = on_session_init;
    wrap[HEDDLE_MPI_Finalize] = wrap[HEDDLE_MPI_Session_finalize] = on_end;
    /* MPI may have been started through a pointer from dlsym, which passes us by. */
    notice_world();
    return true;
}

const hd_mpi_tool hd_tool_comms = {.name = "comms", .start = start};
