/* The default profile: calls, bytes and time by function and site, and traffic by peer.
 * A receive is charged what arrived, so a nonblocking one is charged when it completes. */
#include "core/memory/map.h"
#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/state/comms.h"
#include "inject/mpi/state/completion.h"
#include "inject/mpi/state/volume.h"
#include "inject/mpi/tools/tally.h"
#include "inject/sample/sampler.h"

/* A request that has bytes to charge later: a receive or read, or any persistent one. */
typedef struct {
    uintptr_t site; /* that its completion is charged to, or 0 */
    heddle_mpi_function function;
    bool persistent, by_status;
    int peer;
    uint64_t bytes; /* of each start, unless by_status */
} tracked;

static heddle_spinlock lock;
static hd_map requests = HD_MAP_OF(tracked);
/* Waits take the short way unless there is something to look for. */
static atomic_bool any_tracked;

static void track(const heddle_mpi_call *call, tracked request)
{
    heddle_mpi_handle handle = hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_REQUEST);
    hd_mpi_acquire(&lock);
    /* Another thread may have yet to report the end of the handle's last use. */
    tracked *entry =
        hd_mpi_concurrent ? hd_map_add(&requests, handle) : hd_map_reach(&requests, handle);
    if (entry)
        *entry = request;
    atomic_store_explicit(&any_tracked, true, memory_order_relaxed);
    hd_mpi_release(&lock);
}

/* Returns what was known of the request, and forgets it or marks it inactive. */
static tracked untrack(heddle_mpi_handle handle, bool freed)
{
    hd_mpi_acquire(&lock);
    tracked *entry = hd_map_find(&requests, handle), known = entry ? *entry : (tracked){0};
    if (entry && entry->persistent && !freed)
        entry->site = 0;
    else if (entry)
        hd_map_remove(&requests, entry);
    atomic_store_explicit(&any_tracked, requests.count, memory_order_relaxed);
    hd_mpi_release(&lock);
    return known;
}

static int peer_of(const heddle_mpi_call *call)
{
    heddle_mpi_role role =
        heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_DEST) ? HEDDLE_MPI_ARG_DEST : HEDDLE_MPI_ARG_TARGET;
    return heddle_mpi_has_arg(call, role)
               ? hd_mpi_world_rank(hd_mpi_comm_of(call), (int)heddle_mpi_arg(call, role))
               : HD_NO_RANK;
}

static int on_plain(heddle_mpi_call *call, void *state)
{
    (void)state;
    return hd_mpi_tally(call, heddle_mpi_next).error;
}

static inline void charge_volume(hd_mpi_site_record *record, const heddle_mpi_call *call)
{
    uint64_t bytes = hd_mpi_volume(call);
    hd_mpi_tally_message(record, bytes);
    hd_mpi_tally_peer(peer_of(call), call->description->base == HEDDLE_MPI_Get, bytes);
}

static int on_volume(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_outcome done = hd_mpi_tally(call, heddle_mpi_next);
    if (done.record)
        charge_volume(done.record, call);
    return done.error;
}

static int on_receive(heddle_mpi_call *call, void *state)
{
    (void)state;
    heddle_mpi_status spare;
    const void *status = hd_mpi_want_status(call, &spare);
    hd_mpi_outcome done = hd_mpi_tally(call, heddle_mpi_next);
    if (done.record && status)
        hd_mpi_tally_message(done.record, hd_mpi_status_bytes(status));
    hd_mpi_return_status(call, &spare);
    return done.error;
}

static int on_nonblocking_receive(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_outcome done = hd_mpi_tally(call, heddle_mpi_next);
    /* Receives from MPI_PROC_NULL all share one handle. */
    if (done.record && hd_mpi_volume(call) == 0)
        hd_mpi_tally_message(done.record, 0);
    else if (done.record)
        track(call, (tracked){.site = call->site, .function = call->function});
    return done.error;
}

static int on_persistent(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_outcome done = hd_mpi_tally(call, heddle_mpi_next);
    if (!done.error)
        track(call, (tracked){.persistent = true,
                              .by_status = call->description->base == HEDDLE_MPI_Recv,
                              .peer = peer_of(call),
                              .bytes = hd_mpi_volume(call)});
    return done.error;
}

static int on_start(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_outcome done = hd_mpi_tally(call, heddle_mpi_next);
    for (int i = 0; done.record && i < hd_mpi_request_count(call); i++) {
        hd_mpi_acquire(&lock);
        tracked *entry = hd_map_find(&requests, hd_mpi_request_at(call, i));
        tracked known = entry ? *entry : (tracked){0};
        if (known.by_status) {
            entry->site = call->site;
            entry->function = call->function;
        }
        hd_mpi_release(&lock);
        if (known.persistent && !known.by_status) {
            hd_mpi_tally_message(done.record, known.bytes);
            hd_mpi_tally_peer(known.peer, false, known.bytes);
        }
    }
    return done.error;
}

static void charge_arrival(tracked known, const void *status)
{
    hd_mpi_site_record *record =
        known.site && status ? hd_mpi_tally_site(known.function, known.site) : NULL;
    if (!record)
        return;
    bool cancelled = hd_mpi_descriptions[known.function].kind != HEDDLE_MPI_KIND_TRANSFER &&
                     hd_mpi_status_cancelled(status);
    hd_mpi_tally_message(record, cancelled ? 0 : hd_mpi_status_bytes(status));
}

static void charge_completed(heddle_mpi_handle request, const void *status, void *context)
{
    (void)context;
    charge_arrival(untrack(request, false), status);
}

/* The program may go on to free the request, and never wait for it. */
static int on_request_get_status(heddle_mpi_call *call, void *state)
{
    heddle_mpi_status spare;
    const void *status = hd_mpi_want_status(call, &spare);
    int error = on_plain(call, state);
    if (!error && *call->args.Request_get_status.flag) {
        hd_mpi_acquire(&lock);
        tracked *entry = hd_map_find(&requests, call->args.Request_get_status.request);
        tracked known = entry ? *entry : (tracked){0};
        if (entry)
            entry->site = 0;
        hd_mpi_release(&lock);
        charge_arrival(known, status);
    }
    hd_mpi_return_status(call, &spare);
    return error;
}

static int pass_completing(heddle_mpi_call *call)
{
    return hd_mpi_next_completing(call, charge_completed, NULL);
}

static int on_completion(heddle_mpi_call *call, void *state)
{
    if (!atomic_load_explicit(&any_tracked, memory_order_relaxed))
        return on_plain(call, state);
    return hd_mpi_tally(call, pass_completing).error;
}

static int on_request_free(heddle_mpi_call *call, void *state)
{
    if (hd_mpi_request_count(call))
        untrack(hd_mpi_request_at(call, 0), true);
    return on_plain(call, state);
}

/* The standard gives level 2 the meaning "flush", which leaves the state as it is. */
static int on_pcontrol(heddle_mpi_call *call, void *state)
{
    int level = call->args.Pcontrol.level;
    if (level == 1)
        hd_sampler_set_paused(false);
    int error = on_plain(call, state);
    if (level == 0)
        hd_sampler_set_paused(true);
    return error;
}

static heddle_mpi_wrapper *wrapper_for(const heddle_mpi_description *function)
{
    bool sends = function->at[HEDDLE_MPI_ARG_SEND_TYPE] >= 0;
    bool receives = function->at[HEDDLE_MPI_ARG_RECV_BUFFER] >= 0;
    if (function->flags & HEDDLE_MPI_PERSISTENT)
        return function->base == HEDDLE_MPI_Barrier ? on_plain : on_persistent;
    if (sends || function->kind == HEDDLE_MPI_KIND_ACCESS)
        return on_volume;
    if (receives && function->flags & HEDDLE_MPI_NONBLOCKING)
        return on_nonblocking_receive;
    if (receives && function->at[HEDDLE_MPI_ARG_STATUS] >= 0)
        return on_receive;
    switch (function->kind) {
    case HEDDLE_MPI_KIND_START:
        return on_start;
    case HEDDLE_MPI_KIND_WAIT:
    case HEDDLE_MPI_KIND_TEST:
        return on_completion;
    case HEDDLE_MPI_KIND_CONVERSION: /* macros in some MPIs, so counts could not agree */
        return NULL;
    default:
        return on_plain;
    }
}

static void count_untimed(const heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_site_record *record = hd_mpi_tally_site(call->function, call->site);
    if (!record)
        return;
    record->calls++;
    /* Only a call that a PMPI tool replaced with another has its arguments. */
    if (heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_SEND_TYPE) &&
        heddle_mpi_arg(call, HEDDLE_MPI_ARG_SEND_TYPE) &&
        wrapper_for(call->description) == on_volume)
        charge_volume(record, call);
}

static bool start(heddle_mpi_setup *setup)
{
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++)
        setup->wrappers[function] = wrapper_for(&hd_mpi_descriptions[function]);
    setup->wrappers[HEDDLE_MPI_Request_free] = on_request_free;
    setup->wrappers[HEDDLE_MPI_Request_get_status] = on_request_get_status;
    setup->wrappers[HEDDLE_MPI_Pcontrol] = on_pcontrol;
    setup->fortran_only = count_untimed;
    return true;
}

const hd_mpi_tool hd_tool_profile = {.name = "profile", .start = start};
