/* Messages with one communicator, source and tag form a stream, and go to receives in the order in
 * which those were posted. So a receive that has ended joins its stream only after all earlier ones
 * that could have taken from it. */
#include "inject/check/mpi/matching.h"

#include "core/base/hash.h"
#include "core/os/clock.h"
#include "inject/check/mpi/fatal_errors.h"
#include "inject/check/mpi/order_log.h"
#include "inject/check/mpi/pool.h"
#include "inject/check/mpi/queues.h"
#include "inject/mpi/entry/adapter.h"

#define PATTERNS 4
#define NOTE_PATIENCE_NS HD_SECOND
#define UNKNOWN_BYTES (-1)

struct hd_receipt {
    hd_queue_link link; /* among those posted with its pattern, and then in its stream */
    hd_envelope wanted;
    uint64_t order, posted, ended;
    bool from_any, took;
    int source, tag;
    int64_t bytes;
    hd_receipt *held_up, *next; /* those that wait for this one's turn to pass */
};

typedef struct {
    hd_queue_link link;
    hd_note note;
} arrival;

static hd_mpi_lock lock;
static hd_queues posted = HD_QUEUES, ended = HD_QUEUES, arrived = HD_QUEUES;
static uint64_t first_from_any;
static bool lost_track;

static uint64_t key_of(uint64_t comm, int source, int tag)
{
    return hd_hash_pair(comm, (uint64_t)source << 32 | (uint32_t)tag);
}

static uint64_t pattern_of(const hd_receipt *receipt)
{
    return key_of(receipt->wanted.comm, receipt->wanted.peer, receipt->wanted.tag);
}

/* The oldest open receive with one of the patterns that admit such a message. */
static hd_receipt *oldest_posted(uint64_t comm, int source, int tag, int pattern)
{
    return hd_queue_first(&posted, key_of(comm, pattern & 1 ? hd_mpi.ANY_SOURCE : source,
                                          pattern & 2 ? hd_mpi.ANY_TAG : tag));
}

static hd_signature room_of(const hd_receipt *receipt)
{
    return hd_signature_repeat(receipt->wanted.layout->signature, receipt->wanted.count);
}

static void compare(const hd_receipt *receipt, const hd_note *note)
{
    if (note->vague || !receipt->wanted.layout)
        return;
    hd_signature room = room_of(receipt), sent = note->gives;
    bool fits = sent.bytes <= room.bytes;
    /* Another size means that threads raced, and that this is the note of another message. */
    if (receipt->bytes != UNKNOWN_BYTES && receipt->bytes != sent.bytes)
        return;
    if (fits && hd_layout_accepts(receipt->wanted.layout, sent))
        return;
    hd_verdict_at(receipt->wanted.path, hd_remote_call_related(&note->call, "sent here"),
                  fits ? "type-mismatch" : "truncation",
                  fits ? "A receive of %s took a message of other types: %s, from rank %d."
                       : "A receive has room for %s, but its message is longer: %s, from rank %d.",
                  hd_signature_in_words(room).text, hd_signature_in_words(sent).text,
                  note->call.rank);
}

static void discard(hd_receipt *receipt)
{
    hd_layout_drop(receipt->wanted.layout);
    hd_pool_give(receipt);
}

static void pair_up(uint64_t stream)
{
    hd_receipt *receipt = hd_queue_first(&ended, stream);
    arrival *message = receipt ? hd_queue_first(&arrived, stream) : NULL;
    if (!message)
        return;
    hd_queue_remove(&ended, stream, &receipt->link);
    hd_queue_remove(&arrived, stream, &message->link);
    const hd_note *note = &message->note;
    if (!lost_track)
        compare(receipt, note);
    if (!lost_track && note->logged && receipt->posted)
        hd_order_add(
            receipt->from_any ? HD_ORDER_ANY_RECEIVE : HD_ORDER_RECEIVE,
            (hd_order_record){.begin = receipt->from_any ? first_from_any : receipt->posted,
                              .end = receipt->ended,
                              .other = note->number,
                              .peer = note->call.rank,
                              .path = receipt->wanted.path});
    discard(receipt);
    hd_pool_give(message);
}

static hd_receipt *earlier_rival(const hd_receipt *receipt)
{
    hd_receipt *rival = (hd_receipt *)receipt->link.before;
    for (int pattern = 0; !rival && pattern < PATTERNS; pattern++) {
        hd_receipt *oldest =
            oldest_posted(receipt->wanted.comm, receipt->source, receipt->tag, pattern);
        rival = oldest && oldest->order < receipt->order ? oldest : NULL;
    }
    return rival;
}

/* Lets a receive that has ended take its turn, and then those that it held up. */
static void take_turns(hd_receipt *ready)
{
    while (ready) {
        hd_receipt *receipt = ready, *rival = receipt->took ? earlier_rival(receipt) : NULL;
        ready = receipt->next;
        if (rival) {
            receipt->next = rival->held_up;
            rival->held_up = receipt;
            continue;
        }
        hd_queue_remove(&posted, pattern_of(receipt), &receipt->link);
        for (hd_receipt *freed; (freed = receipt->held_up); ready = freed) {
            receipt->held_up = freed->next;
            freed->next = ready;
        }
        uint64_t stream = key_of(receipt->wanted.comm, receipt->source, receipt->tag);
        if (receipt->took && hd_queue_append(&ended, stream, &receipt->link))
            pair_up(stream);
        else
            discard(receipt);
    }
}

hd_receipt *hd_receipt_open_probed(const hd_envelope *found, bool from_any)
{
    hd_receipt *receipt = hd_pool_take(sizeof *receipt);
    hd_mpi_acquire(&lock);
    if (receipt) {
        *receipt = (hd_receipt){.wanted = *found,
                                .order = hd_order_tick(),
                                .posted = hd_order_moment(),
                                .from_any = from_any,
                                .source = found->peer,
                                .tag = found->tag,
                                .bytes = UNKNOWN_BYTES};
        if (from_any && !first_from_any)
            first_from_any = receipt->order;
    }
    bool kept = receipt && hd_queue_append(&posted, pattern_of(receipt), &receipt->link);
    lost_track |= !kept;
    hd_mpi_release(&lock);
    hd_layout_hold(kept ? found->layout : NULL);
    return kept ? receipt : NULL;
}

hd_receipt *hd_receipt_open(const hd_envelope *wanted)
{
    return hd_receipt_open_probed(wanted, wanted->peer == hd_mpi.ANY_SOURCE);
}

void hd_receipt_set_buffer(hd_receipt *receipt, const hd_envelope *buffer)
{
    if (!receipt)
        return;
    receipt->wanted.layout = hd_layout_hold(buffer->layout);
    receipt->wanted.count = buffer->count;
    receipt->wanted.path = buffer->path;
}

static bool is_exact(const hd_receipt *receipt)
{
    return receipt->source != hd_mpi.ANY_SOURCE && receipt->tag != hd_mpi.ANY_TAG;
}

/* A receive that failed has no status to trust. The oldest message that is too long is its cause.
 */
static bool adopt_long_message(hd_receipt *receipt)
{
    const hd_note *found = NULL;
    uint32_t cursor = 0;
    for (arrival *each; receipt->wanted.layout && (each = hd_queues_next(&arrived, &cursor));)
        for (; each; each = (arrival *)each->link.after) {
            const hd_note *note = &each->note;
            if (note->comm == receipt->wanted.comm && note->gives.bytes > room_of(receipt).bytes &&
                (receipt->source == hd_mpi.ANY_SOURCE || receipt->source == note->rank) &&
                (receipt->tag == hd_mpi.ANY_TAG || receipt->tag == note->message.tag) &&
                (!found || note->number < found->number))
                found = note;
        }
    if (found) {
        receipt->source = found->rank;
        receipt->tag = found->message.tag;
    }
    return found;
}

/* On a network the note can be slower than its message. */
static void await_long_message(hd_receipt *receipt)
{
    uint64_t deadline = hd_os_now_ns() + NOTE_PATIENCE_NS;
    for (bool found = false; !found && hd_os_now_ns() < deadline; hd_channel_drain()) {
        hd_mpi_acquire(&lock);
        found = adopt_long_message(receipt) || lost_track;
        hd_mpi_release(&lock);
    }
}

void hd_receipt_close(hd_receipt *receipt, hd_receipt_outcome outcome, const void *status)
{
    if (!receipt)
        return;
    if (outcome == HD_RECEIPT_FAILED)
        await_long_message(receipt);
    hd_mpi_acquire(&lock);
    if (outcome == HD_RECEIPT_WAITED || outcome == HD_RECEIPT_POLLED) {
        heddle_mpi_envelope envelope = heddle_mpi_envelope_at(&hd_mpi, status, 0);
        receipt->source = envelope.source;
        receipt->tag = envelope.tag;
        receipt->bytes =
            hd_fatal_error_is_pending() ? UNKNOWN_BYTES : (int64_t)hd_mpi_status_bytes(status);
        receipt->ended = outcome == HD_RECEIPT_WAITED ? hd_order_moment() : 0;
        receipt->took = true;
    } else if (outcome != HD_RECEIPT_VOID) {
        receipt->took = outcome == HD_RECEIPT_FAILED
                            ? adopt_long_message(receipt)
                            : outcome == HD_RECEIPT_UNSEEN && is_exact(receipt);
        lost_track |= !receipt->took;
    }
    take_turns(receipt);
    hd_mpi_release(&lock);
    if (lost_track && outcome >= HD_RECEIPT_UNSEEN)
        hd_mpi_notice(
            "a receive ended without a status, so the check 'mpi' stopped comparing the "
            "messages to its rank.\nWait for receives with wildcards, and do not free them.");
}

static void withdraw(uint64_t stream, const hd_note *note)
{
    arrival *each = hd_queue_first(&arrived, stream);
    while (each && each->note.number != note->number)
        each = (arrival *)each->link.after;
    if (each)
        hd_queue_remove(&arrived, stream, &each->link);
    lost_track |= !each;
    hd_pool_give(each);
}

void hd_matching_hear(const hd_note *note)
{
    if (note->kind == HD_NOTE_UNRECEIVED) {
        hd_verdict_at(note->message.path, HD_UNRELATED, "never-received",
                      "Rank %d never received this message: %s with tag %d.", note->message.dest,
                      note->vague ? "one" : hd_signature_in_words(note->gives).text,
                      note->message.tag);
        return;
    }
    uint64_t stream = key_of(note->comm, note->rank, note->message.tag);
    arrival *fresh = note->kind == HD_NOTE_MESSAGE ? hd_pool_take(sizeof *fresh) : NULL;
    if (fresh)
        fresh->note = *note;
    hd_mpi_acquire(&lock);
    if (note->kind == HD_NOTE_WITHDRAWN)
        withdraw(stream, note);
    else if (fresh && hd_queue_append(&arrived, stream, &fresh->link))
        pair_up(stream);
    else
        lost_track = true;
    hd_mpi_release(&lock);
}

/* A receive that was never completed is the fault of another check. */
static bool may_be_taken(const hd_note *note)
{
    for (int pattern = 0; pattern < PATTERNS; pattern++)
        if (oldest_posted(note->comm, note->rank, note->message.tag, pattern))
            return true;
    return false;
}

void hd_matching_finish(void)
{
    uint32_t cursor = 0;
    for (arrival *each; !lost_track && (each = hd_queues_next(&arrived, &cursor));)
        for (; each && !may_be_taken(&each->note); each = (arrival *)each->link.after) {
            each->note.kind = HD_NOTE_UNRECEIVED;
            hd_channel_send(each->note.call.rank, &each->note);
        }
}
