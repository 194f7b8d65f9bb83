/* The innermost tool: follows MPI's start and end, and communicators as they come and go. */
#include "inject/mpi/state/comms.h"

#include "core/base/hash.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/runtime/process.h"

#define ORPHAN_LOOKS 256

bool hd_mpi_running, hd_mpi_concurrent;

static const heddle_mpi_call *const mpi = &hd_mpi_direct;
static atomic_int starts; /* MPI_Init and sessions that have not ended */

/* MPI knows better than a launcher's variables, which may be missing or inherited. */
static void set_rank(int rank, int size)
{
    if (hd_process_is_measured()) {
        hd_process_header()->rank = rank;
        hd_process_header()->ranks = size;
    }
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
        comm->id = hd_hash_pair(hash, hd_mpi_comms_count_orphan(0));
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
    comm.id = hd_hash_pair(members, hd_mpi_comms_count_orphan(members));
    hd_mpi_comms_add(&comm);
}

static void add_copy(const hd_mpi_comm *parent, heddle_mpi_handle handle, heddle_mpi_type type,
                     uintptr_t site)
{
    hd_mpi_comm comm = *parent;
    comm.id = hd_hash_pair(parent->id, hd_mpi_comms_count_child(parent));
    comm.handle = handle;
    comm.type = type;
    comm.children = 0;
    comm.made_at = site;
    hd_mpi_comms_add(&comm);
}

static void add_part(const hd_mpi_comm *parent, heddle_mpi_handle handle, uintptr_t site)
{
    uint64_t number = hd_mpi_comms_count_child(parent);
    if (handle == hd_mpi.COMM_NULL)
        return;
    hd_mpi_comm comm = describe(handle, site);
    comm.spans_worlds = parent->spans_worlds;
    comm.id = hd_hash_pair(hd_hash_pair(parent->id, number), hash_members(&comm, 2));
    hd_mpi_comms_add(&comm);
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
        hd_mpi_comms_remove(comm);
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
    hd_mpi_comms_add(&world);
    hd_mpi_comms_add(&self);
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
    hd_mpi_comms_set_world(group);
    if (!heddle_MPI_Group_rank(mpi, group, &rank) && !heddle_MPI_Group_size(mpi, group, &size))
        set_rank(rank, size);
    return 0;
}

static int on_end(heddle_mpi_call *call, void *state)
{
    (void)state;
    if (call->function == HEDDLE_MPI_Session_finalize)
        hd_mpi_comms_drop_world();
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
