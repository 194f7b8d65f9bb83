#include "inject/check/handle/requests.h"

#include "inject/mpi/state/completion.h"

static hd_handle_value *find_live(heddle_mpi_handle request)
{
    hd_handle_value *known = hd_handle_value_find(HEDDLE_MPI_TYPE_REQUEST, request);
    return known && known->handle_count ? known : NULL;
}

static bool is_persistent(const hd_handle *handle)
{
    return hd_mpi_descriptions[handle->creation.function].flags & HEDDLE_MPI_PERSISTENT;
}

static void check_start(const heddle_mpi_call *call, const hd_handle *handle)
{
    if (!is_persistent(handle))
        hd_handle_misuse("start-not-persistent", hd_call_of(call),
                         hd_related_call("it was made here", handle->creation), HD_UNRELATED,
                         "%s was given a request of %s, which is not persistent.",
                         call->description->name, hd_call_name(handle->creation));
    else if (handle->is_active)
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
int hd_requests_start(heddle_mpi_call *call)
{
    hd_call start = hd_call_of(call);
    hd_mpi_acquire(&hd_handles_lock);
    for (int i = 0; i < hd_mpi_request_count(call); i++) {
        const hd_handle_value *known = find_live(hd_mpi_request_at(call, i));
        if (!known || known->handle_count > 1)
            continue;
        hd_handle *handle = known->newest;
        check_start(call, handle);
        if (!handle->is_active) {
            handle->is_active = true;
            handle->start = start;
            hd_in_flight_open(handle->buffers, start);
        }
    }
    hd_mpi_release(&hd_handles_lock);
    return heddle_mpi_next(call);
}

/* Twins cannot be told apart for certain, so the buffers of all close when the first of them ends.
 * Until then each was surely open. */
static void close_buffers(const hd_handle_value *known, const hd_call *end)
{
    for (hd_handle *handle = known->newest; handle && !handle->is_settled; handle = handle->older) {
        hd_in_flight_close(handle->buffers, end);
        handle->is_settled = !is_persistent(handle);
    }
}

typedef struct {
    const heddle_mpi_call *call;
    bool has_end;
    hd_call end;
} completion;

static void on_completed(heddle_mpi_handle request, const void *status, void *context)
{
    completion *state = context;
    if (!state->has_end)
        *state = (completion){state->call, true, hd_call_of(state->call)};
    hd_mpi_acquire(&hd_handles_lock);
    hd_handle_value *known = find_live(request);
    if (known) {
        hd_handle *handle =
            hd_handle_choose(known, heddle_mpi_arg(state->call, HEDDLE_MPI_ARG_REQUEST),
                             (size_t)hd_mpi_request_count(state->call), true);
        close_buffers(known, &state->end);
        handle->is_active = false;
        handle->is_exempt |= !status; /* Open MPI frees a persistent request that fails */
        if (!is_persistent(handle))
            hd_handle_remove(HEDDLE_MPI_TYPE_REQUEST, known, handle, handle->variable, state->end);
    }
    hd_mpi_release(&hd_handles_lock);
}

int hd_requests_complete(heddle_mpi_call *call)
{
    completion state = {.call = call};
    return hd_mpi_next_completing(call, on_completed, &state);
}

static void close_buffers_of(const heddle_mpi_call *call, heddle_mpi_handle request)
{
    hd_mpi_acquire(&hd_handles_lock);
    const hd_handle_value *known = find_live(request);
    if (known) {
        hd_call end = hd_call_of(call);
        close_buffers(known, &end);
    }
    hd_mpi_release(&hd_handles_lock);
}

int hd_requests_inspect(heddle_mpi_call *call)
{
    const heddle_mpi_args *args = &call->args;
    int error = heddle_mpi_next(call);
    if (error || (heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_FLAG) &&
                  !*(const int *)heddle_mpi_arg(call, HEDDLE_MPI_ARG_FLAG)))
        return error;
    if (call->function == HEDDLE_MPI_Request_get_status) {
        close_buffers_of(call, args->Request_get_status.request);
        return 0;
    }
    int length = args->Request_get_status_all.count, count = length;
    const int *indices = NULL;
    if (call->function == HEDDLE_MPI_Request_get_status_any) {
        count = 1;
        indices = args->Request_get_status_any.index;
    } else if (call->function == HEDDLE_MPI_Request_get_status_some) {
        count = *args->Request_get_status_some.outcount;
        indices = args->Request_get_status_some.indices;
    }
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        if (index >= 0 && index < length)
            close_buffers_of(call,
                             heddle_mpi_handle_at(&hd_mpi, args->Request_get_status_all.requests,
                                                  (size_t)index));
    }
    return 0;
}

void hd_request_abandon(const heddle_mpi_call *call, const hd_handle_value *known,
                        const hd_handle *handle)
{
    heddle_mpi_kind kind = hd_mpi_descriptions[handle->creation.function].kind;
    if (known->handle_count == 1 && handle->is_active &&
        (kind == HEDDLE_MPI_KIND_COLLECTIVE || kind == HEDDLE_MPI_KIND_NEW_COMM))
        hd_handle_misuse("free-active", hd_call_of(call),
                         hd_related_call("it was started here", handle->start), HD_UNRELATED,
                         "MPI_Request_free was given the live request of %s, a collective.\n"
                         "Complete it with MPI_Wait or MPI_Test instead.",
                         hd_call_name(handle->creation));
    close_buffers(known, NULL);
}
