#include "inject/check/handle/requests.h"

/* The call that the thread is in, found only once for all the requests that it names. */
static _Thread_local struct {
    bool is_known;
    hd_call call;
} current;

static hd_call current_call(const heddle_mpi_call *call)
{
    if (!current.is_known)
        current.call = hd_call_of(call);
    current.is_known = true;
    return current.call;
}

static void check_start(const heddle_mpi_call *call, const hd_handle *handle)
{
    if (!handle->request->is_persistent)
        hd_handle_misuse("start-not-persistent", hd_call_of(call),
                         hd_related_call("it was made here", handle->creation), HD_UNRELATED,
                         "%s was given a request of %s, which is not persistent.",
                         call->description->name, hd_call_name(handle->creation));
    else if (handle->request->is_active)
        hd_handle_misuse("start-active", hd_call_of(call),
                         hd_related_call("it was started here", handle->start),
                         hd_related_call("it was made here", handle->creation),
                         "%s was given a request that is still active.\n"
                         "Complete it with MPI_Wait or MPI_Test first.",
                         call->description->name);
    else
        hd_in_flight_check_overlap(handle->buffers, call);
}

/* The buffers open before the call, so that the requests of one array are compared too. */
static void on_starting(const hd_mpi_request_event *event, void *data)
{
    hd_handle *handle = *(hd_handle **)data;
    hd_call start = current_call(event->call);
    hd_mpi_acquire(&hd_handles_lock);
    check_start(event->call, handle);
    if (!event->request->is_active) {
        handle->start = start;
        hd_in_flight_open(handle->buffers, start);
    }
    hd_mpi_release(&hd_handles_lock);
}

/* Twins cannot be told apart for certain, so the buffers of all close when the first of them ends.
 * Until then each was surely open. */
static void close_buffers(const hd_handle_value *known, const hd_call *end)
{
    for (hd_handle *twin = known->newest; twin && !twin->is_settled; twin = twin->older) {
        hd_in_flight_close(twin->buffers, end);
        twin->is_settled = !(twin->request && twin->request->is_persistent);
    }
}

static void on_complete(const hd_mpi_request_event *event, void *data)
{
    hd_call end = current_call(event->call);
    hd_mpi_acquire(&hd_handles_lock);
    close_buffers(hd_handle_value_find(HEDDLE_MPI_TYPE_REQUEST, event->handle), &end);
    if (!event->status) /* A program may give up on a request that has failed. */
        (*(hd_handle **)data)->is_exempt = true;
    hd_mpi_release(&hd_handles_lock);
}

static void on_ended(const hd_mpi_request_event *event, void *data)
{
    hd_handle *handle = *(hd_handle **)data;
    const heddle_mpi_call *call = event->call;
    hd_call end = current_call(call);
    uintptr_t variable =
        call->function == HEDDLE_MPI_Request_free ? call->args.words[0] : handle->variable;
    hd_mpi_acquire(&hd_handles_lock);
    hd_handle_value *known = hd_handle_value_find(HEDDLE_MPI_TYPE_REQUEST, event->handle);
    hd_handle_remove(HEDDLE_MPI_TYPE_REQUEST, known, handle, variable, end);
    hd_mpi_release(&hd_handles_lock);
}

static hd_mpi_follower requests = {.data_size = sizeof(hd_handle *),
                                   .twins = HD_TWINS_ALL,
                                   .hooks = {[HD_REQUEST_STARTING] = on_starting,
                                             [HD_REQUEST_INSPECTED] = on_complete,
                                             [HD_REQUEST_COMPLETED] = on_complete,
                                             [HD_REQUEST_ENDED] = on_ended}};

void hd_requests_start(void)
{
    hd_mpi_follow_requests(&requests);
}

void hd_requests_add(const heddle_mpi_call *call, hd_handle *handle, hd_in_flight *buffers)
{
    if (handle) {
        handle->request = hd_mpi_request_attach(&requests, call, &handle);
        handle->is_exempt = !handle->request;
    }
    if (!handle || !handle->request) {
        hd_in_flight_free(buffers);
        return;
    }
    handle->buffers = buffers;
    if (!handle->request->is_persistent)
        hd_in_flight_open(buffers, handle->creation);
}

static void check_free(const heddle_mpi_call *call)
{
    hd_mpi_acquire(&hd_handles_lock);
    const hd_handle_value *known =
        hd_handle_value_find(HEDDLE_MPI_TYPE_REQUEST, hd_mpi_request_at(call, 0));
    const hd_handle *handle = known && known->handle_count == 1 ? known->newest : NULL;
    heddle_mpi_kind kind = handle && hd_handle_is_active(handle)
                               ? hd_mpi_descriptions[handle->creation.function].kind
                               : HEDDLE_MPI_KIND_OTHER;
    if (kind == HEDDLE_MPI_KIND_COLLECTIVE || kind == HEDDLE_MPI_KIND_NEW_COMM)
        hd_handle_misuse("free-active", hd_call_of(call),
                         hd_related_call("it was started here", handle->start), HD_UNRELATED,
                         "MPI_Request_free was given the live request of %s, a collective.\n"
                         "Complete it with MPI_Wait or MPI_Test instead.",
                         hd_call_name(handle->creation));
    if (known)
        close_buffers(known, NULL);
    hd_mpi_release(&hd_handles_lock);
}

int hd_requests_follow(heddle_mpi_call *call)
{
    if (call->function == HEDDLE_MPI_Request_free)
        check_free(call);
    current.is_known = false;
    int error = heddle_mpi_next(call);
    current.is_known = false;
    return error;
}
