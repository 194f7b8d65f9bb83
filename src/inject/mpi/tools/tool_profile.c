/* The default profile: calls, bytes and time by function and site, and traffic by peer.
 * A receive is charged what arrived, so a nonblocking one is charged when it completes. */
#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/state/comms.h"
#include "inject/mpi/state/requests.h"
#include "inject/mpi/state/volume.h"
#include "inject/mpi/tools/holdings.h"
#include "inject/mpi/tools/profile.h"
#include "inject/sample/sampler.h"

/* Of a request that has bytes to charge later: a receive or read, or any persistent one. */
typedef struct {
    uintptr_t site; /* that its completion is charged to, or 0 */
    heddle_mpi_function function;
    int peer;
    uint64_t bytes; /* of each start, unless by_status */
    bool by_status;
} pending_charge;

static void charge_start(const hd_mpi_request_event *event, void *data)
{
    pending_charge *pending = data;
    const heddle_mpi_call *call = event->call;
    hd_mpi_site_record *record = hd_mpi_tally_site(call->function, call->site);
    if (record && pending->by_status) {
        pending->site = call->site;
        pending->function = call->function;
    } else if (record) {
        hd_mpi_tally_message(record, pending->bytes);
        hd_mpi_tally_peer(pending->peer, false, pending->bytes);
    }
}

static void charge_arrival(const hd_mpi_request_event *event, void *data)
{
    pending_charge *pending = data;
    const void *status = event->status;
    hd_mpi_site_record *record =
        pending->site && status ? hd_mpi_tally_site(pending->function, pending->site) : NULL;
    pending->site = 0;
    if (!record)
        return;
    bool cancelled = event->request->is_cancelled &&
                     hd_mpi_descriptions[pending->function].kind != HEDDLE_MPI_KIND_TRANSFER &&
                     hd_mpi_status_cancelled(status);
    hd_mpi_tally_message(record, cancelled ? 0 : hd_mpi_status_bytes(status));
}

static bool charges_later(const heddle_mpi_description *function);

/* The program may inspect a request and then free it, without ever waiting. */
static hd_mpi_follower requests = {.data_size = sizeof(pending_charge),
                                   .wants = charges_later,
                                   .hooks = {[HD_REQUEST_STARTED] = charge_start,
                                             [HD_REQUEST_INSPECTED] = charge_arrival,
                                             [HD_REQUEST_COMPLETED] = charge_arrival}};

static void count_receive(const void *data, void *census)
{
    const pending_charge *pending = data;
    if (pending->site)
        hd_census_count(census, hd_mpi_site_path(pending->function, pending->site), 1);
}

void hd_mpi_count_pending_receives(hd_holdings_census *census)
{
    hd_mpi_requests_each(&requests, count_receive, census);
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

void hd_mpi_profile_charge_send(hd_mpi_site_record *record, int count, heddle_mpi_handle datatype,
                                int dest, heddle_mpi_handle comm)
{
    uint64_t bytes = dest == hd_mpi.PROC_NULL ? 0 : hd_mpi_bytes_of(count, datatype);
    hd_mpi_tally_message(record, bytes);
    hd_mpi_tally_peer(hd_mpi_world_rank(hd_mpi_comm_find(comm), dest), false, bytes);
}

/* on_volume() without its general questions, for the calls whose latency matters most. */
static int on_send(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_outcome done = hd_mpi_tally(call, heddle_mpi_next);
    if (done.record)
        hd_mpi_profile_charge_send(done.record, call->args.Send.count, call->args.Send.datatype,
                                   call->args.Send.dest, call->args.Send.comm);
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
    if (!done.record)
        return done.error;
    /* Receives of nothing may be twins. */
    if (heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_SOURCE)
            ? hd_mpi_is_proc_null(call, HEDDLE_MPI_ARG_SOURCE)
            : !hd_mpi_volume(call))
        hd_mpi_tally_message(done.record, 0);
    else
        hd_mpi_request_attach(&requests, call,
                              &(pending_charge){.site = call->site, .function = call->function});
    return 0;
}

void hd_mpi_profile_expect(uintptr_t site, uintptr_t variable)
{
    pending_charge *pending = hd_mpi_request_add_receive(&requests, variable);
    if (pending)
        *pending = (pending_charge){.site = site, .function = HEDDLE_MPI_Irecv};
}

static int on_persistent(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_mpi_outcome done = hd_mpi_tally(call, heddle_mpi_next);
    if (!done.error)
        hd_mpi_request_attach(
            &requests, call,
            &(pending_charge){.by_status = call->description->base == HEDDLE_MPI_Recv,
                              .peer = peer_of(call),
                              .bytes = hd_mpi_volume(call)});
    return done.error;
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
    if (function->kind == HEDDLE_MPI_KIND_SEND && !(function->flags & HEDDLE_MPI_LARGE))
        return on_send;
    if (sends || function->kind == HEDDLE_MPI_KIND_ACCESS)
        return on_volume;
    if (receives && function->flags & HEDDLE_MPI_NONBLOCKING)
        return on_nonblocking_receive;
    if (receives && function->at[HEDDLE_MPI_ARG_STATUS] >= 0)
        return on_receive;
    /* Conversions are macros in some MPIs, so their counts could not agree. */
    return function->kind == HEDDLE_MPI_KIND_CONVERSION ? NULL : on_plain;
}

static bool charges_later(const heddle_mpi_description *function)
{
    return wrapper_for(function) == on_persistent ||
           wrapper_for(function) == on_nonblocking_receive;
}

bool hd_mpi_profile_only_counts(heddle_mpi_function function)
{
    return wrapper_for(&hd_mpi_descriptions[function]) == on_plain &&
           function != HEDDLE_MPI_Pcontrol;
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
        !(call->description->flags & HEDDLE_MPI_PERSISTENT))
        charge_volume(record, call);
}

static bool start(heddle_mpi_setup *setup)
{
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++)
        setup->wrappers[function] = wrapper_for(&hd_mpi_descriptions[function]);
    setup->wrappers[HEDDLE_MPI_Pcontrol] = on_pcontrol;
    hd_mpi_follow_requests(&requests);
    setup->fortran_only = count_untimed;
    return true;
}

const hd_mpi_tool hd_tool_profile = {.name = "profile", .start = start};
