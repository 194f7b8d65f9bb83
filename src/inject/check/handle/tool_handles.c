/* --check handle: leaked and misused handles, and the buffers of live requests. It sits above the
 * other checks and the named tools, so it sees what the program called, and before they can fail.
 */
#include "inject/check/handle/log_notes.h"
#include "inject/check/handle/new_handles.h"
#include "inject/check/handle/requests.h"
#include "inject/check/handle/uses.h"
#include "inject/check/mpi/datatypes/layout.h"
#include "inject/mpi/entry/arguments.h"

typedef int handler(heddle_mpi_call *call);

static struct {
    handler *follow;
    uint16_t used, made; /* positions of arguments */
} plans[HEDDLE_MPI_FUNCTIONS];

/* The frame of the thread's outermost wrapper. A call from further out proves that it is stale. */
static _Thread_local uintptr_t outer_frame;

/* Handles may yet be freed inside MPI_Finalize, or after it. */
static atomic_bool frees_late;

static int make(heddle_mpi_call *call, hd_in_flight *buffers)
{
    int error = heddle_mpi_next(call);
    if (!error && plans[call->function].made)
        hd_new_handles_add(call, plans[call->function].made, buffers);
    else
        hd_in_flight_free(buffers); /* not open, so it needs no lock */
    return error;
}

static int follow_plain(heddle_mpi_call *call)
{
    return make(call, NULL);
}

static hd_in_flight *check_buffers(const heddle_mpi_call *call)
{
    hd_in_flight *buffers = hd_in_flight_describe(call);
    if (hd_in_flight_any()) {
        hd_mpi_acquire(&hd_handles_lock);
        hd_in_flight_check_overlap(buffers, call);
        hd_mpi_release(&hd_handles_lock);
    }
    return buffers;
}

static int follow_blocking(heddle_mpi_call *call)
{
    if (hd_in_flight_any())
        hd_in_flight_free(check_buffers(call));
    return heddle_mpi_next(call);
}

static int follow_nonblocking(heddle_mpi_call *call)
{
    return make(call, check_buffers(call));
}

static int follow_persistent(heddle_mpi_call *call)
{
    return make(call, hd_in_flight_describe(call));
}

static int follow_put(heddle_mpi_call *call)
{
    hd_in_flight *buffers = check_buffers(call);
    int error = heddle_mpi_next(call);
    hd_call start = hd_call_of(call);
    hd_mpi_acquire(&hd_handles_lock);
    if (error)
        hd_in_flight_free(buffers);
    else
        hd_in_flight_open_access(buffers, start);
    hd_mpi_release(&hd_handles_lock);
    return error;
}

static int follow_epoch(heddle_mpi_call *call)
{
    hd_mpi_acquire(&hd_handles_lock);
    hd_in_flight_end_epoch(call);
    hd_mpi_release(&hd_handles_lock);
    return heddle_mpi_next(call);
}

static int follow_commit(heddle_mpi_call *call)
{
    int error = heddle_mpi_next(call);
    if (error)
        return error;
    hd_mpi_acquire(&hd_handles_lock);
    hd_handle_value *known =
        hd_handle_value_find(HEDDLE_MPI_TYPE_DATATYPE,
                             heddle_mpi_handle_at(&hd_mpi, call->args.Type_commit.datatype, 0));
    if (known)
        known->is_uncommitted = false;
    hd_mpi_release(&hd_handles_lock);
    return 0;
}

/* The handle ends after the call, since callbacks may use the handle meanwhile. By then MPI may
 * have given the value to another thread, whose handle has another variable. */
static int follow_free(heddle_mpi_call *call)
{
    heddle_mpi_type type = hd_mpi_parameter(call->description, 0)->type;
    uintptr_t variable = call->args.words[0];
    if (!variable)
        return heddle_mpi_next(call);
    hd_uses_check_free(call);
    if (type == HEDDLE_MPI_TYPE_REQUEST)
        return hd_requests_follow(call);
    heddle_mpi_handle value = hd_mpi_handle_at(call, 0, 0);
    hd_call end = hd_call_of(call);
    hd_mpi_acquire(&hd_handles_lock);
    hd_handle_value *known = hd_handle_value_find(type, value);
    uint32_t twins = known ? known->handle_count : 0;
    hd_mpi_release(&hd_handles_lock);

    int error = type == HEDDLE_MPI_TYPE_WIN ? follow_epoch(call) : heddle_mpi_next(call);
    if (error || !twins)
        return error;
    hd_mpi_acquire(&hd_handles_lock);
    known = hd_handle_value_find(type, value);
    hd_handle *handle = twins == 1 ? known->oldest : hd_handle_choose(known, variable);
    if (handle)
        hd_handle_remove(type, known, handle, variable, end);
    hd_mpi_release(&hd_handles_lock);
    return 0;
}

static void report_leaks(void)
{
    hd_mpi_acquire(&hd_handles_lock);
    hd_handles_report_leaks();
    hd_mpi_release(&hd_handles_lock);
}

/* Before the call where that is safe, as an MPI may hang or abort over what is left. */
static int follow_end(heddle_mpi_call *call)
{
    if (!frees_late)
        report_leaks();
    int error = heddle_mpi_next(call);
    if (!hd_mpi_running)
        report_leaks();
    return error;
}

/* Libraries tidy up in the callback of an attribute of MPI_COMM_SELF. Sessions outlive the world.
 */
static bool allows_late_frees(heddle_mpi_function function)
{
    return function == HEDDLE_MPI_Comm_set_attr || function == HEDDLE_MPI_Attr_put ||
           function == HEDDLE_MPI_Session_init;
}

static int follow_late_freer(heddle_mpi_call *call)
{
    frees_late = true;
    return heddle_mpi_next(call);
}

static void on_fortran_only(const heddle_mpi_call *call, void *state)
{
    (void)state;
    if (allows_late_frees(call->function))
        frees_late = true;
}

/* MPI keeps a freed object for as long as it needs it, and may pass its handle to a callback. */
static int on_call(heddle_mpi_call *call, void *state)
{
    (void)state;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (frame < outer_frame)
        return plans[call->function].follow(call);
    outer_frame = frame;
    hd_uses_check(call, plans[call->function].used);
    int error = plans[call->function].follow(call);
    outer_frame = 0;
    return error;
}

static handler *handler_by_name(heddle_mpi_function base)
{
    switch (base) {
    case HEDDLE_MPI_Psend_init: /* MPI takes their buffers a partition at a time */
    case HEDDLE_MPI_Precv_init:
        return follow_plain;
    case HEDDLE_MPI_Type_commit:
        return follow_commit;
    case HEDDLE_MPI_Finalize:
    case HEDDLE_MPI_Session_finalize:
        return follow_end;
    default:
        return allows_late_frees(base) ? follow_late_freer : NULL;
    }
}

static handler *handler_by_kind(const heddle_mpi_description *function)
{
    switch (function->kind) {
    case HEDDLE_MPI_KIND_START:
    case HEDDLE_MPI_KIND_WAIT:
    case HEDDLE_MPI_KIND_TEST:
        return hd_requests_follow;
    case HEDDLE_MPI_KIND_EPOCH:
        return follow_epoch;
    case HEDDLE_MPI_KIND_SEND:
    case HEDDLE_MPI_KIND_RECEIVE:
    case HEDDLE_MPI_KIND_EXCHANGE:
    case HEDDLE_MPI_KIND_COLLECTIVE:
    case HEDDLE_MPI_KIND_ACCESS:
    case HEDDLE_MPI_KIND_TRANSFER:
        if (function->flags & HEDDLE_MPI_PERSISTENT)
            return follow_persistent;
        if (function->flags & HEDDLE_MPI_NONBLOCKING)
            return follow_nonblocking;
        return function->kind == HEDDLE_MPI_KIND_ACCESS && function->base != HEDDLE_MPI_Get
                   ? follow_put
                   : follow_blocking;
    default:
        return hd_mpi_inspects_requests(function->base) ? hd_requests_follow : NULL;
    }
}

static bool start(heddle_mpi_setup *setup)
{
    if (!hd_check_on(HD_CHECK_HANDLE))
        return false;
    hd_layouts_want();
    hd_log_notes_start(hd_handle_add_name);
    hd_requests_start();
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        const heddle_mpi_description *description = &hd_mpi_descriptions[function];
        bool frees = hd_mpi_frees_handle(description) &&
                     hd_handle_noun(hd_mpi_parameter(description, 0)->type);
        handler *follow = frees ? follow_free : handler_by_name(description->base);
        uint16_t used = hd_uses_positions(description);
        uint16_t made = hd_new_handles_positions(description, used);
        follow = follow ? follow : handler_by_kind(description);
        plans[function].follow = follow ? follow : follow_plain;
        plans[function].used = used;
        plans[function].made = made;
        if (follow || used || made)
            setup->wrappers[function] = on_call;
    }
    setup->fortran_only = on_fortran_only;
    return true;
}

const hd_mpi_tool hd_tool_handles = {.name = "handles", .start = start, .judges = true};
