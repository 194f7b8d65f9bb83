#include "inject/check/mpi/transfers.h"

#include "core/memory/map.h"
#include "inject/check/mpi/order_log.h"
#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"

static heddle_spinlock lock;
static hd_map probed = HD_MAP_OF(hd_receive *);

static void set_buffer(hd_envelope *envelope, const heddle_mpi_call *call, hd_direction direction)
{
    hd_mpi_buffer buffer;
    if (!hd_mpi_buffer_of(call, direction, &buffer))
        return;
    hd_mpi_part part = hd_mpi_buffer_part(&buffer, 0);
    envelope->count = part.count;
    envelope->layout = part.count < 0 ? NULL : part.layout;
}

static hd_transfer of_probed(const heddle_mpi_call *call, hd_node_id path)
{
    hd_transfer transfer = {.direction = HD_RECEIVED, .envelope.path = path};
    if (!heddle_mpi_arg(call, HEDDLE_MPI_ARG_MESSAGE))
        return transfer;
    hd_mpi_acquire(&lock);
    hd_receive **place = hd_map_find(&probed, hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_MESSAGE));
    if (place) {
        transfer.receive = *place;
        hd_map_remove(&probed, place);
    }
    hd_mpi_release(&lock);
    transfer.followed = transfer.receive;
    set_buffer(&transfer.envelope, call, HD_RECEIVED);
    hd_receive_set_buffer(transfer.receive, &transfer.envelope);
    return transfer;
}

hd_transfer hd_transfer_of(const heddle_mpi_call *call, hd_direction direction, hd_node_id path)
{
    bool sent = direction == HD_SENT;
    heddle_mpi_role role = sent ? HEDDLE_MPI_ARG_DEST : HEDDLE_MPI_ARG_SOURCE;
    if (!sent && call->description->base == HEDDLE_MPI_Mrecv)
        return of_probed(call, path);
    const hd_mpi_comm *comm = heddle_mpi_has_arg(call, role) ? hd_mpi_comm_of(call) : NULL;
    /* Partitioned transfers are matched apart from all others. */
    if (!comm || !hd_channel_covers(comm) || call->function == HEDDLE_MPI_Psend_init ||
        call->function == HEDDLE_MPI_Precv_init)
        return (hd_transfer){0};
    int peer = hd_mpi_int_arg(call, role);
    int tag = hd_mpi_int_arg(call, sent ? HEDDLE_MPI_ARG_SEND_TAG : HEDDLE_MPI_ARG_RECV_TAG);
    hd_transfer transfer = {.followed = (peer >= 0 && peer < comm->peers) ||
                                        (!sent && peer == hd_mpi.ANY_SOURCE),
                            .buffered = call->description->base == HEDDLE_MPI_Bsend,
                            .direction = direction,
                            .envelope = {.comm = comm->id, .peer = peer, .tag = tag, .path = path},
                            .own_rank = comm->rank};
    set_buffer(&transfer.envelope, call, direction);
    if (sent) {
        transfer.world_peer = hd_mpi_world_rank(comm, peer);
        transfer.call = hd_remote_call_of(call);
    }
    return transfer;
}

static void send_piggyback(const hd_transfer *send, hd_piggyback_kind kind)
{
    const hd_envelope *envelope = &send->envelope;
    hd_piggyback piggyback = {.kind = kind,
                              .is_opaque = !envelope->layout,
                              .logged = send->logged,
                              .rank = send->own_rank,
                              .comm = envelope->comm,
                              .number = send->begin,
                              .call = send->call,
                              .message = {envelope->tag, send->world_peer, envelope->path}};
    if (envelope->layout)
        piggyback.gives = hd_signature_repeat(envelope->layout->signature, envelope->count);
    hd_channel_send(send->world_peer, &piggyback);
}

void hd_transfer_begin(hd_transfer *transfer)
{
    if (!transfer->followed)
        return;
    if (transfer->direction == HD_SENT) {
        transfer->begin = hd_order_tick();
        transfer->logged = hd_order_wants(transfer->envelope.path);
        send_piggyback(transfer, HD_PIGGYBACK_MESSAGE);
    } else if (!transfer->receive) {
        transfer->receive = hd_receive_open(&transfer->envelope);
    }
}

void hd_transfer_end(hd_transfer *transfer, hd_receive_outcome outcome, const void *status)
{
    if (transfer->receive) {
        hd_channel_drain();
        hd_receive_close(transfer->receive, outcome, status);
    } else if (transfer->begin && outcome == HD_RECEIVE_VOID) {
        send_piggyback(transfer, HD_PIGGYBACK_WITHDRAWN);
        transfer->logged = false;
    }
    transfer->receive = NULL;
}

void hd_transfer_log_wait(const hd_transfer *send)
{
    if (send->logged && !send->buffered)
        hd_order_add(HD_ORDER_SEND, (hd_order_record){.begin = send->begin,
                                                      .end = hd_order_moment(),
                                                      .peer = send->world_peer,
                                                      .path = send->envelope.path});
}

bool hd_error_is_refusal(int error)
{
    return error && hd_mpi_error_class(error) != hd_mpi.ERR_TRUNCATE;
}

int hd_follow_message(heddle_mpi_call *call)
{
    hd_node_id path = hd_call_path();
    hd_transfer send = hd_transfer_of(call, HD_SENT, path);
    hd_transfer receive = hd_transfer_of(call, HD_RECEIVED, path);
    heddle_mpi_status spare;
    const void *status = receive.followed ? hd_mpi_want_status(call, &spare) : NULL;
    hd_transfer_begin(&receive);
    hd_transfer_begin(&send);
    int error = heddle_mpi_next(call);
    hd_receive_outcome outcome = !error                       ? HD_RECEIVE_WAITED
                                 : hd_error_is_refusal(error) ? HD_RECEIVE_VOID
                                                              : HD_RECEIVE_FAILED;
    hd_transfer_end(&send, outcome, NULL);
    hd_transfer_log_wait(&send);
    hd_transfer_end(&receive, !error && !status ? HD_RECEIVE_UNSEEN : outcome, status);
    if (receive.followed)
        hd_mpi_return_status(call, &spare);
    return error;
}

int hd_follow_matching_probe(heddle_mpi_call *call)
{
    heddle_mpi_status spare;
    const void *status = hd_mpi_want_status(call, &spare);
    int error = heddle_mpi_next(call);
    bool found = !error && status && !hd_mpi_found_nothing(call);
    hd_transfer probe = found ? hd_transfer_of(call, HD_RECEIVED, HD_NODE_ROOT) : (hd_transfer){0};
    if (probe.followed) {
        heddle_mpi_envelope envelope = heddle_mpi_envelope_at(&hd_mpi, status, 0);
        bool from_any = probe.envelope.peer == hd_mpi.ANY_SOURCE;
        probe.envelope.peer = envelope.source;
        probe.envelope.tag = envelope.tag;
        hd_receive *receive = hd_receive_open_probed(&probe.envelope, from_any);
        hd_mpi_acquire(&lock);
        hd_receive **place =
            hd_map_reach(&probed, hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_MESSAGE));
        if (place)
            *place = receive;
        hd_mpi_release(&lock);
    }
    hd_mpi_return_status(call, &spare);
    return error;
}
