/* Messages with one communicator, source and tag form a stream, and go to receives in the order in
 * which those were posted. So a receive that has ended joins its stream only after all earlier ones
 * that could have taken from it. */
#include "inject/check/mpi/matching.h"

#include "core/base/hash.h"
#include "core/memory/pool.h"
#include "core/os/clock.h"
#include "inject/check/mpi/fatal_errors.h"
#include "inject/check/mpi/order_log.h"
#include "inject/check/mpi/queues.h"
#include "inject/mpi/entry/adapter.h"

#define PATTERNS 4
#define PIGGYBACK_WAIT_NS HD_SECOND
#define UNKNOWN_BYTES (-1)

struct hd_receive {
    hd_queue_link link; /* among those posted with its pattern, and then in its stream */
    hd_envelope wanted;
    uint64_t order, posted, ended;
    bool from_any, took;
    int source, tag;
    int64_t bytes;
    hd_receive *held_up, *next; /* those that wait for this one's turn to pass */
};

typedef struct {
    hd_queue_link link;
    hd_piggyback piggyback;
} arrival;

static heddle_spinlock lock;
static hd_queues posted = HD_QUEUES, ended = HD_QUEUES, arrived = HD_QUEUES;
static uint64_t first_from_any;
static bool lost_track;

static uint64_t key_of(uint64_t comm, int source, int tag)
{
    return hd_hash_pair(comm, (uint64_t)source << 32 | (uint32_t)tag);
}

static uint64_t pattern_of(const hd_receive *receive)
{
    return key_of(receive->wanted.comm, receive->wanted.peer, receive->wanted.tag);
}

/* The oldest open receive with one of the patterns that admit such a message. */
static hd_receive *oldest_posted(uint64_t comm, int source, int tag, int pattern)
{
    return hd_queue_first(&posted, key_of(comm, pattern & 1 ? hd_mpi.ANY_SOURCE : source,
                                          pattern & 2 ? hd_mpi.ANY_TAG : tag));
}

static hd_signature room_of(const hd_receive *receive)
{
    return hd_signature_repeat(receive->wanted.layout->signature, receive->wanted.count);
}

static void compare(const hd_receive *receive, const hd_piggyback *piggyback)
{
    if (piggyback->is_opaque || !receive->wanted.layout)
        return;
    hd_signature room = room_of(receive), sent = piggyback->gives;
    bool fits = sent.bytes <= room.bytes;
    /* Another size means that threads raced, and that this is the piggyback of another message. */
    if (receive->bytes != UNKNOWN_BYTES && receive->bytes != sent.bytes)
        return;
    if (fits && hd_layout_accepts(receive->wanted.layout, sent))
        return;
    hd_mismatch_at(receive->wanted.path, hd_remote_call_related(&piggyback->call, "sent here"),
                   fits ? "type-mismatch" : "truncation",
                   fits ? "A receive of %s took a message of other types: %s, from rank %d."
                        : "A receive has room for %s, but its message is longer: %s, from rank %d.",
                   hd_signature_in_words(room).text, hd_signature_in_words(sent).text,
                   piggyback->call.rank);
}

static void discard(hd_receive *receive)
{
    hd_layout_drop(receive->wanted.layout);
    hd_pool_give(receive);
}

static void pair_up(uint64_t stream)
{
    hd_receive *receive = hd_queue_first(&ended, stream);
    arrival *message = receive ? hd_queue_first(&arrived, stream) : NULL;
    if (!message)
        return;
    hd_queue_remove(&ended, stream, &receive->link);
    hd_queue_remove(&arrived, stream, &message->link);
    const hd_piggyback *piggyback = &message->piggyback;
    if (!lost_track)
        compare(receive, piggyback);
    if (!lost_track && piggyback->logged && receive->posted)
        hd_order_add(
            receive->from_any ? HD_ORDER_ANY_RECEIVE : HD_ORDER_RECEIVE,
            (hd_order_record){.begin = receive->from_any ? first_from_any : receive->posted,
                              .end = receive->ended,
                              .other = piggyback->number,
                              .peer = piggyback->call.rank,
                              .path = receive->wanted.path});
    discard(receive);
    hd_pool_give(message);
}

static hd_receive *earlier_rival(const hd_receive *receive)
{
    hd_receive *rival = (hd_receive *)receive->link.before;
    for (int pattern = 0; !rival && pattern < PATTERNS; pattern++) {
        hd_receive *oldest =
            oldest_posted(receive->wanted.comm, receive->source, receive->tag, pattern);
        rival = oldest && oldest->order < receive->order ? oldest : NULL;
    }
    return rival;
}

/* Lets a receive that has ended take its turn, and then those that it held up. */
static void take_turns(hd_receive *ready)
{
    while (ready) {
        hd_receive *receive = ready, *rival = receive->took ? earlier_rival(receive) : NULL;
        ready = receive->next;
        if (rival) {
            receive->next = rival->held_up;
            rival->held_up = receive;
            continue;
        }
        hd_queue_remove(&posted, pattern_of(receive), &receive->link);
        for (hd_receive *freed; (freed = receive->held_up); ready = freed) {
            receive->held_up = freed->next;
            freed->next = ready;
        }
        uint64_t stream = key_of(receive->wanted.comm, receive->source, receive->tag);
        if (receive->took && hd_queue_append(&ended, stream, &receive->link))
            pair_up(stream);
        else
            discard(receive);
    }
}

hd_receive *hd_receive_open_probed(const hd_envelope *found, bool from_any)
{
    hd_receive *receive = hd_pool_take(sizeof *receive);
    hd_mpi_acquire(&lock);
    if (receive) {
        *receive = (hd_receive){.wanted = *found,
                                .order = hd_order_tick(),
                                .posted = hd_order_moment(),
                                .from_any = from_any,
                                .source = found->peer,
                                .tag = found->tag,
                                .bytes = UNKNOWN_BYTES};
        if (from_any && !first_from_any)
            first_from_any = receive->order;
    }
    bool kept = receive && hd_queue_append(&posted, pattern_of(receive), &receive->link);
    lost_track |= !kept;
    hd_mpi_release(&lock);
    hd_layout_hold(kept ? found->layout : NULL);
    return kept ? receive : NULL;
}

hd_receive *hd_receive_open(const hd_envelope *wanted)
{
    return hd_receive_open_probed(wanted, wanted->peer == hd_mpi.ANY_SOURCE);
}

void hd_receive_set_buffer(hd_receive *receive, const hd_envelope *buffer)
{
    if (!receive)
        return;
    receive->wanted.layout = hd_layout_hold(buffer->layout);
    receive->wanted.count = buffer->count;
    receive->wanted.path = buffer->path;
}

static bool is_exact(const hd_receive *receive)
{
    return receive->source != hd_mpi.ANY_SOURCE && receive->tag != hd_mpi.ANY_TAG;
}

/* A receive that failed has no status to trust. The oldest message that is too long is its cause.
 */
static bool adopt_long_message(hd_receive *receive)
{
    const hd_piggyback *found = NULL;
    uint32_t cursor = 0;
    for (arrival *each; receive->wanted.layout && (each = hd_queues_next(&arrived, &cursor));)
        for (; each; each = (arrival *)each->link.after) {
            const hd_piggyback *piggyback = &each->piggyback;
            if (piggyback->comm == receive->wanted.comm &&
                piggyback->gives.bytes > room_of(receive).bytes &&
                (receive->source == hd_mpi.ANY_SOURCE || receive->source == piggyback->rank) &&
                (receive->tag == hd_mpi.ANY_TAG || receive->tag == piggyback->message.tag) &&
                (!found || piggyback->number < found->number))
                found = piggyback;
        }
    if (found) {
        receive->source = found->rank;
        receive->tag = found->message.tag;
    }
    return found;
}

/* On a network the piggyback can be slower than its message. */
static void await_long_message(hd_receive *receive)
{
    uint64_t deadline = hd_os_now_ns() + PIGGYBACK_WAIT_NS;
    for (bool found = false; !found && hd_os_now_ns() < deadline; hd_channel_drain()) {
        hd_mpi_acquire(&lock);
        found = adopt_long_message(receive) || lost_track;
        hd_mpi_release(&lock);
    }
}

void hd_receive_close(hd_receive *receive, hd_receive_outcome outcome, const void *status)
{
    if (!receive)
        return;
    if (outcome == HD_RECEIVE_FAILED)
        await_long_message(receive);
    hd_mpi_acquire(&lock);
    if (outcome == HD_RECEIVE_WAITED || outcome == HD_RECEIVE_POLLED) {
        heddle_mpi_envelope envelope = heddle_mpi_envelope_at(&hd_mpi, status, 0);
        receive->source = envelope.source;
        receive->tag = envelope.tag;
        receive->bytes =
            hd_fatal_error_is_pending() ? UNKNOWN_BYTES : (int64_t)hd_mpi_status_bytes(status);
        receive->ended = outcome == HD_RECEIVE_WAITED ? hd_order_moment() : 0;
        receive->took = true;
    } else if (outcome != HD_RECEIVE_VOID) {
        receive->took = outcome == HD_RECEIVE_FAILED
                            ? adopt_long_message(receive)
                            : outcome == HD_RECEIVE_UNSEEN && is_exact(receive);
        lost_track |= !receive->took;
    }
    take_turns(receive);
    hd_mpi_release(&lock);
    if (lost_track && outcome >= HD_RECEIVE_UNSEEN)
        hd_mpi_notice(
            "a receive ended without a status, so the check 'mpi' stopped comparing the "
            "messages to its rank.\nWait for receives with wildcards, and do not free them.");
}

static void withdraw(uint64_t stream, const hd_piggyback *piggyback)
{
    arrival *each = hd_queue_first(&arrived, stream);
    while (each && each->piggyback.number != piggyback->number)
        each = (arrival *)each->link.after;
    if (each)
        hd_queue_remove(&arrived, stream, &each->link);
    lost_track |= !each;
    hd_pool_give(each);
}

void hd_matching_deliver(const hd_piggyback *piggyback)
{
    if (piggyback->kind == HD_PIGGYBACK_UNRECEIVED) {
        hd_mismatch_at(piggyback->message.path, HD_UNRELATED, "never-received",
                       "Rank %d never received this message: %s with tag %d.",
                       piggyback->message.dest,
                       piggyback->is_opaque ? "one" : hd_signature_in_words(piggyback->gives).text,
                       piggyback->message.tag);
        return;
    }
    uint64_t stream = key_of(piggyback->comm, piggyback->rank, piggyback->message.tag);
    arrival *fresh = piggyback->kind == HD_PIGGYBACK_MESSAGE ? hd_pool_take(sizeof *fresh) : NULL;
    if (fresh)
        fresh->piggyback = *piggyback;
    hd_mpi_acquire(&lock);
    if (piggyback->kind == HD_PIGGYBACK_WITHDRAWN)
        withdraw(stream, piggyback);
    else if (fresh && hd_queue_append(&arrived, stream, &fresh->link))
        pair_up(stream);
    else
        lost_track = true;
    hd_mpi_release(&lock);
}

/* A receive that was never completed is the fault of another check. */
static bool may_be_taken(const hd_piggyback *piggyback)
{
    for (int pattern = 0; pattern < PATTERNS; pattern++)
        if (oldest_posted(piggyback->comm, piggyback->rank, piggyback->message.tag, pattern))
            return true;
    return false;
}

void hd_matching_finish(void)
{
    uint32_t cursor = 0;
    for (arrival *each; !lost_track && (each = hd_queues_next(&arrived, &cursor));)
        for (; each && !may_be_taken(&each->piggyback); each = (arrival *)each->link.after) {
            each->piggyback.kind = HD_PIGGYBACK_UNRECEIVED;
            hd_channel_send(each->piggyback.call.rank, &each->piggyback);
        }
}
