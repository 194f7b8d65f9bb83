#include "inject/check/handle/requests.h"

#include "inject/mpi/state/completion.h"

static hd_handle *find_live(heddle_mpi_handle request)
{
    hd_handle *known = hd_handle_find(HEDDLE_MPI_TYPE_REQUEST, request);
    return known && known->lives ? known : NULL;
}

static bool is_persistent(const hd_life *life)
{
    return hd_mpi_descriptions[life->birth.function].flags & HEDDLE_MPI_PERSISTENT;
}

static void check_start(const heddle_mpi_call *call, const hd_life *life)
{
    if (!is_persistent(life))
        hd_handle_misuse("start-not-persistent", hd_deed_of(call),
                         hd_related_deed("it was made here", life->birth), HD_UNRELATED,
                         "%s was given a request of %s, which is not persistent.",
                         call->description->name, hd_deed_name(life->birth));
    else if (life->is_active)
        hd_handle_misuse("start-active", hd_deed_of(call),
                         hd_related_deed("it was started here", life->start),
                         hd_related_deed("it was made here", life->birth),
                         "%s was given a request that is still active.\n"
                         "Complete it with MPI_Wait or MPI_Test first.",
                         call->description->name);
    else
        hd_loan_check_overlap(life->loan, call);
}

/* The loans open before the call, so that the requests of one array are compared too. */
int hd_requests_start(heddle_mpi_call *call)
{
    hd_deed start = hd_deed_of(call);
    hd_mpi_acquire(&hd_handles_lock);
    for (int i = 0; i < hd_mpi_request_count(call); i++) {
        const hd_handle *known = find_live(hd_mpi_request_at(call, i));
        if (!known || known->lives > 1)
            continue;
        hd_life *life = known->newest;
        check_start(call, life);
        if (!life->is_active) {
            life->is_active = true;
            life->start = start;
            hd_loan_open(life->loan, start);
        }
    }
    hd_mpi_release(&hd_handles_lock);
    return heddle_mpi_next(call);
}

/* Twins cannot be told apart for certain, so the loans of all close when the first of them ends.
 * Until then each was surely open. */
static void close_loans(const hd_handle *known, const hd_deed *end)
{
    for (hd_life *life = known->newest; life && !life->is_settled; life = life->older) {
        hd_loan_close(life->loan, end);
        life->is_settled = !is_persistent(life);
    }
}

typedef struct {
    const heddle_mpi_call *call;
    bool has_end;
    hd_deed end;
} completion;

static void on_completed(heddle_mpi_handle request, const void *status, void *context)
{
    completion *state = context;
    if (!state->has_end)
        *state = (completion){state->call, true, hd_deed_of(state->call)};
    hd_mpi_acquire(&hd_handles_lock);
    hd_handle *known = find_live(request);
    if (known) {
        hd_life *life = hd_life_choose(known, heddle_mpi_arg(state->call, HEDDLE_MPI_ARG_REQUEST),
                                       (size_t)hd_mpi_request_count(state->call), true);
        close_loans(known, &state->end);
        life->is_active = false;
        life->is_lent |= !status; /* Open MPI frees a persistent request that fails */
        if (!is_persistent(life))
            hd_life_end(HEDDLE_MPI_TYPE_REQUEST, known, life, life->variable, state->end);
    }
    hd_mpi_release(&hd_handles_lock);
}

int hd_requests_complete(heddle_mpi_call *call)
{
    completion state = {.call = call};
    return hd_mpi_next_completing(call, on_completed, &state);
}

static void close_loans_of(const heddle_mpi_call *call, heddle_mpi_handle request)
{
    hd_mpi_acquire(&hd_handles_lock);
    const hd_handle *known = find_live(request);
    if (known) {
        hd_deed end = hd_deed_of(call);
        close_loans(known, &end);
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
        close_loans_of(call, args->Request_get_status.request);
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
            close_loans_of(call,
                           heddle_mpi_handle_at(&hd_mpi, args->Request_get_status_all.requests,
                                                (size_t)index));
    }
    return 0;
}

void hd_request_abandon(const heddle_mpi_call *call, const hd_handle *known, const hd_life *life)
{
    heddle_mpi_kind kind = hd_mpi_descriptions[life->birth.function].kind;
    if (known->lives == 1 && life->is_active &&
        (kind == HEDDLE_MPI_KIND_COLLECTIVE || kind == HEDDLE_MPI_KIND_NEW_COMM))
        hd_handle_misuse("free-active", hd_deed_of(call),
                         hd_related_deed("it was started here", life->start), HD_UNRELATED,
                         "MPI_Request_free was given the live request of %s, a collective.\n"
                         "Complete it with MPI_Wait or MPI_Test instead.",
                         hd_deed_name(life->birth));
    close_loans(known, NULL);
}
