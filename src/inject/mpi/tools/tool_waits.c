/* With --hang-after: counts the calls that move the job on, and says what each thread waits for. */
#include "inject/mpi/state/requests.h"
#include "inject/mpi/tools/operations.h"

#include "core/os/clock.h"
#include "inject/fault/snapshot.h"
#include "inject/fault/waits.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/runtime/process.h"

typedef int handler(heddle_mpi_call *call, hd_wait_record *wait);

static handler *handlers[HEDDLE_MPI_FUNCTIONS];

/* Of a request. */
typedef struct {
    hd_operation_id id;
    const hd_mpi_comm *comm;
} operation;

static void on_started(__attribute__((unused)) const hd_mpi_request_event *event, void *own)
{
    hd_operation_activate(((operation *)own)->id);
}

static void on_completed(const hd_mpi_request_event *event, void *own)
{
    hd_operation_complete(((operation *)own)->id, ((operation *)own)->comm, event->status);
}

static void on_ended(__attribute__((unused)) const hd_mpi_request_event *event, void *own)
{
    hd_operation_complete(((operation *)own)->id, NULL, NULL);
    hd_operation_free(((operation *)own)->id);
}

static hd_mpi_follower requests = {.data_size = sizeof(operation),
                                   .twins = HD_TWINS_NEWEST,
                                   .hooks = {[HD_REQUEST_STARTED] = on_started,
                                             [HD_REQUEST_COMPLETED] = on_completed,
                                             [HD_REQUEST_ENDED] = on_ended}};

static void await(hd_operation_id id, hd_wait_record *wait)
{
    hd_operation_await(id, hd_thread_self->number, wait);
}

static void note_poll(hd_wait_record *wait, bool succeeded, uint64_t start_ns)
{
    wait->progress += succeeded;
    wait->polls += !succeeded;
    wait->polling_ns += hd_os_now_ns() - start_ns;
}

static int block(heddle_mpi_call *call, hd_wait_record *wait)
{
    wait->blocked = true;
    int error = heddle_mpi_next(call);
    wait->progress++;
    return error;
}

static int follow_opaque(heddle_mpi_call *call, hd_wait_record *wait)
{
    wait->opaque = true;
    return block(call, wait);
}

static hd_operation_id message_in(const heddle_mpi_call *call, hd_operation_kind kind)
{
    heddle_mpi_role role = kind == HD_OPERATION_SEND ? HEDDLE_MPI_ARG_DEST : HEDDLE_MPI_ARG_SOURCE;
    return heddle_mpi_has_arg(call, role) ? hd_operation_of_message(call, kind) : HD_OPERATION_VOID;
}

/* Blocking sends, receives and exchanges, and all probes. */
static int follow_message(heddle_mpi_call *call, hd_wait_record *wait)
{
    hd_operation_id ids[] = {message_in(call, HD_OPERATION_SEND),
                             message_in(call, HD_OPERATION_RECEIVE)};
    for (size_t i = 0; i < HD_COUNT(ids); i++) {
        hd_operation_activate(ids[i]);
        await(ids[i], wait);
    }
    heddle_mpi_status spare;
    bool has_status = heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_STATUS);
    const void *status = has_status ? hd_mpi_want_status(call, &spare) : NULL;
    bool polls = heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_FLAG);
    bool only_looks = call->function == HEDDLE_MPI_Probe || call->function == HEDDLE_MPI_Iprobe;
    uint64_t start_ns = polls ? hd_os_now_ns() : 0;
    int error = polls ? heddle_mpi_next(call) : block(call, wait);
    bool took = !only_looks && !error && !hd_mpi_found_nothing(call);
    if (polls)
        note_poll(wait, took, start_ns);
    hd_own_exit_record()->uncounted |= error != 0;
    if (took)
        hd_operation_complete(ids[1], hd_mpi_comm_of(call), status);
    for (size_t i = 0; i < HD_COUNT(ids); i++)
        hd_operation_free(ids[i]);
    if (has_status)
        hd_mpi_return_status(call, &spare);
    return error;
}

static int follow_collective(heddle_mpi_call *call, hd_wait_record *wait)
{
    hd_operation_id id = hd_operation_of_collective(call);
    hd_operation_activate(id);
    await(id, wait);
    int error = block(call, wait);
    hd_operation_free(id);
    return error;
}

static int follow_new_comm(heddle_mpi_call *call, hd_wait_record *wait)
{
    /* One with a root also waits for another job. */
    wait->opaque = heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_ROOT);
    int error = hd_mpi_is_collective(call->function) ? follow_collective(call, wait)
                                                     : follow_opaque(call, wait);
    if (!error)
        hd_membership(hd_mpi_comm_find(hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_NEW_COMM)));
    return error;
}

static int follow_init(heddle_mpi_call *call, hd_wait_record *wait)
{
    int error = follow_opaque(call, wait);
    hd_membership(hd_mpi_comm_find(hd_mpi.COMM_WORLD));
    return error;
}

static int follow_new_request(heddle_mpi_call *call, hd_wait_record *wait)
{
    int error = heddle_mpi_next(call);
    if (error)
        return error;
    bool persistent = call->description->flags & HEDDLE_MPI_PERSISTENT;
    heddle_mpi_kind kind = call->description->kind;
    hd_operation_id id = 0;
    if (kind == HEDDLE_MPI_KIND_EXCHANGE)
        hd_own_exit_record()->uncounted = true;
    else if (hd_mpi_is_collective(call->function) && persistent)
        hd_operation_free(hd_operation_of_collective(call)); /* Only its creation has a number. */
    else if (hd_mpi_is_collective(call->function))
        id = hd_operation_of_collective(call);
    else if (kind == HEDDLE_MPI_KIND_SEND)
        id = hd_operation_of_message(call, HD_OPERATION_SEND);
    else if (heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_SOURCE))
        id = hd_operation_of_message(call, HD_OPERATION_RECEIVE);
    if (!persistent)
        hd_operation_activate(id);
    operation own = {id, hd_mpi_comm_of(call)};
    if (id && !hd_mpi_request_attach(&requests, call, &own))
        on_ended(NULL, &own);
    wait->progress += kind != HEDDLE_MPI_KIND_RECEIVE;
    return 0;
}

static int follow_start(heddle_mpi_call *call, hd_wait_record *wait)
{
    int error = heddle_mpi_next(call);
    wait->progress++;
    return error;
}

static int follow_completion(heddle_mpi_call *call, hd_wait_record *wait)
{
    bool polls = call->description->kind == HEDDLE_MPI_KIND_TEST, names_any = false;
    uint64_t start_ns = polls ? hd_os_now_ns() : 0;
    for (int i = 0; i < hd_mpi_request_count(call); i++) {
        if (hd_mpi_request_at(call, i) == hd_mpi.REQUEST_NULL)
            continue;
        operation own = {0};
        hd_mpi_request_find(&requests, hd_mpi_request_at(call, i), &own);
        await(own.id, wait);
        names_any = true;
    }
    wait->wants_any = call->function == HEDDLE_MPI_Waitany || call->function == HEDDLE_MPI_Waitsome;
    wait->blocked = !polls;
    int error = heddle_mpi_next(call);
    if (polls)
        note_poll(wait, names_any && (error || hd_mpi_completed_any(call)), start_ns);
    else
        wait->progress++;
    return error;
}

static int follow_test(heddle_mpi_call *call, hd_wait_record *wait)
{
    uint64_t start_ns = hd_os_now_ns();
    int error = heddle_mpi_next(call);
    note_poll(wait, false, start_ns);
    return error;
}

static int follow_cancel(heddle_mpi_call *call, __attribute__((unused)) hd_wait_record *wait)
{
    hd_own_exit_record()->uncounted = true;
    return heddle_mpi_next(call);
}

static int on_call(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    hd_thread *self = hd_thread_self;
    hd_wait_record *wait = self && !hd_mpi_is_forked() ? hd_wait_of(self) : NULL;
    if (!wait) {
        hd_own_exit_record()->uncounted = true;
        return heddle_mpi_next(call);
    }
    /* A callback may call MPI inside a wait, of which little is known afterwards. */
    bool was_blocked = wait->blocked;
    wait->blocked = wait->wants_any = wait->opaque = false;
    wait->serial++;
    wait->function = call->function;
    int error = handlers[call->function](call, wait);
    wait->opaque |= was_blocked;
    wait->blocked = was_blocked;
    return error;
}

static handler *handler_of(const heddle_mpi_description *function)
{
    bool makes_request = hd_mpi_makes_request(function);
    switch (function->kind) {
    case HEDDLE_MPI_KIND_PROBE:
        return follow_message;
    case HEDDLE_MPI_KIND_SEND:
    case HEDDLE_MPI_KIND_RECEIVE:
    case HEDDLE_MPI_KIND_EXCHANGE:
        return makes_request                        ? follow_new_request
               : function->base == HEDDLE_MPI_Mrecv ? follow_opaque
                                                    : follow_message;
    case HEDDLE_MPI_KIND_START:
        return follow_start;
    case HEDDLE_MPI_KIND_WAIT:
    case HEDDLE_MPI_KIND_TEST:
        return follow_completion;
    case HEDDLE_MPI_KIND_COLLECTIVE:
        return makes_request ? follow_new_request : follow_collective;
    case HEDDLE_MPI_KIND_NEW_COMM:
        return function->at[HEDDLE_MPI_ARG_REQUEST] >= 0 ? follow_new_request : follow_new_comm;
    case HEDDLE_MPI_KIND_ACCESS:
    case HEDDLE_MPI_KIND_EPOCH:
    case HEDDLE_MPI_KIND_TRANSFER:
        return follow_opaque;
    default:
        return NULL;
    }
}

static bool start(heddle_mpi_setup *setup)
{
    static const heddle_mpi_function blocking[] = {HEDDLE_MPI_Finalize, HEDDLE_MPI_Buffer_detach,
                                                   HEDDLE_MPI_Psend_init, HEDDLE_MPI_Precv_init,
                                                   HEDDLE_MPI_Comm_disconnect};
    if (!hd_process_is_measured() || !hd_waits_are_kept())
        return false;
    hd_operations_start();
    hd_mpi_follow_requests(&requests);
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        handlers[function] = handler_of(&hd_mpi_descriptions[function]);
        /* These make or use a window or a file. */
        if (!handlers[function] && hd_mpi_is_collective(function))
            handlers[function] = follow_collective;
    }
    for (size_t i = 0; i < HD_COUNT(blocking); i++)
        handlers[blocking[i]] = follow_opaque;
    handlers[HEDDLE_MPI_Init] = handlers[HEDDLE_MPI_Init_thread] = follow_init;
    handlers[HEDDLE_MPI_Win_test] = handlers[HEDDLE_MPI_Parrived] = follow_test;
    handlers[HEDDLE_MPI_Request_get_status] = follow_test;
    handlers[HEDDLE_MPI_Cancel] = follow_cancel;
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++)
        setup->wrappers[function] = handlers[function] ? on_call : NULL;
    return true;
}

const hd_mpi_tool hd_tool_waits = {.name = "waits", .start = start};
