#include "inject/check/mpi/requests.h"

#include "core/memory/pool.h"
#include "inject/check/mpi/queues.h"
#include "inject/check/mpi/transfers.h"
#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/state/requests.h"

typedef struct {
    hd_transfer sides[2]; /* by hd_direction */
    bool was_polled;      /* this request or an earlier twin ended without a wait */
} transfers;

typedef struct {
    hd_queue_link link;
    hd_transfer send;
} ended_twin;

static hd_mpi_follower requests;
static hd_queues ended_twins = HD_QUEUES; /* by handle; unused once threads share MPI */

static void begin(transfers *own)
{
    hd_transfer_begin(&own->sides[HD_RECEIVED]);
    hd_transfer_begin(&own->sides[HD_SENT]);
}

static void end(transfers *own, hd_receive_outcome outcome, const void *status)
{
    hd_transfer_end(&own->sides[HD_SENT], outcome, NULL);
    hd_transfer_end(&own->sides[HD_RECEIVED], outcome, status);
}

static void drop_layouts(const transfers *own)
{
    hd_layout_drop(own->sides[HD_SENT].envelope.layout);
    hd_layout_drop(own->sides[HD_RECEIVED].envelope.layout);
}

int hd_follow_new_request(heddle_mpi_call *call, int (*pass_on)(heddle_mpi_call *call))
{
    transfers own = {0};
    if (call->description->kind <= HEDDLE_MPI_KIND_EXCHANGE) {
        hd_node_id path = hd_call_path();
        for (hd_direction side = HD_SENT; side <= HD_RECEIVED; side++) {
            own.sides[side] = hd_transfer_of(call, side, path);
            hd_layout_hold(own.sides[side].envelope.layout);
        }
    }
    if (call->description->flags & HEDDLE_MPI_NONBLOCKING)
        begin(&own);
    int error = pass_on(call);
    if (error)
        end(&own, hd_error_is_refusal(error) ? HD_RECEIVE_VOID : HD_RECEIVE_FAILED, NULL);
    else if (call->description->kind == HEDDLE_MPI_KIND_EXCHANGE) /* MPICH 4 sets no status. */
        end(&own, HD_RECEIVE_UNSEEN, NULL);
    if (error || !hd_mpi_request_attach(&requests, call, &own)) {
        end(&own, HD_RECEIVE_UNSEEN, NULL);
        drop_layouts(&own);
    }
    return error;
}

static void on_starting(const hd_mpi_request_event *event, void *own)
{
    if (!event->request->is_active)
        begin(own);
}

static void on_completed(const hd_mpi_request_event *event, void *data)
{
    transfers *own = data;
    const void *status = event->status;
    bool waited =
        event->call->function == HEDDLE_MPI_Wait || event->call->function == HEDDLE_MPI_Waitall;
    if (!status)
        end(own, HD_RECEIVE_FAILED, NULL);
    else if (event->request->is_cancelled && hd_mpi_status_cancelled(status))
        end(own, HD_RECEIVE_VOID, NULL);
    else
        end(own, waited ? HD_RECEIVE_WAITED : HD_RECEIVE_POLLED, status);
    own->was_polled |= !waited || event->request->is_persistent;
    if (waited && event->request->is_persistent)
        hd_transfer_log_wait(&own->sides[HD_SENT]);
}

/* It is unknown which of several twins a call waited for. So their sends count as waited for when
 * the last twin has ended, unless one of them was only tested or freed. */
static void log_wait(const transfers *own, heddle_mpi_handle handle)
{
    const hd_mpi_request *twin = hd_mpi_request_find(&requests, handle, NULL);
    if (!twin && !own->was_polled)
        hd_transfer_log_wait(&own->sides[HD_SENT]);
    if (hd_mpi_concurrent)
        return;
    ended_twin *ended = twin && own->sides[HD_SENT].logged ? hd_pool_take(sizeof *ended) : NULL;
    if (ended && hd_queue_append(&ended_twins, handle, &ended->link))
        ended->send = own->sides[HD_SENT];
    if (twin)
        ((transfers *)hd_mpi_request_data(&requests, twin))->was_polled |= own->was_polled;
    while (!twin && (ended = hd_queue_first(&ended_twins, handle))) {
        hd_queue_remove(&ended_twins, handle, &ended->link);
        if (!own->was_polled)
            hd_transfer_log_wait(&ended->send);
        hd_pool_give(ended);
    }
}

static void on_ended(const hd_mpi_request_event *event, void *data)
{
    transfers *own = data;
    if (event->request->is_active)
        end(own, event->request->is_cancelled ? HD_RECEIVE_LOST : HD_RECEIVE_UNSEEN, NULL);
    own->was_polled |= event->call->function == HEDDLE_MPI_Request_free;
    log_wait(own, event->handle);
    drop_layouts(own);
}

/* Only MPI knows whether a cancelled request took a message, and only until the request is freed.
 */
int hd_follow_request_free(heddle_mpi_call *call)
{
    heddle_mpi_handle handle = hd_mpi_request_count(call) ? hd_mpi_request_at(call, 0) : 0;
    const hd_mpi_request *request = hd_mpi_request_find(&requests, handle, NULL);
    int done = 0;
    heddle_mpi_status status = {{0}};
    if (request && !request->older && request->is_active && request->is_cancelled)
        heddle_MPI_Request_get_status(&hd_mpi_direct, handle, &done, &status);
    if (done)
        end(hd_mpi_request_data(&requests, request),
            hd_mpi_status_cancelled(&status) ? HD_RECEIVE_VOID : HD_RECEIVE_POLLED, &status);
    return heddle_mpi_next(call);
}

void hd_transfer_requests_start(void)
{
    requests = (hd_mpi_follower){.data_size = sizeof(transfers),
                                 .twins = HD_TWINS_ALL,
                                 .hooks = {[HD_REQUEST_STARTING] = on_starting,
                                           [HD_REQUEST_COMPLETED] = on_completed,
                                           [HD_REQUEST_ENDED] = on_ended}};
    hd_mpi_follow_requests(&requests);
}
