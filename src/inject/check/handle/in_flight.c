#include "inject/check/handle/in_flight.h"

#include "core/memory/pool.h"
#include "inject/check/handle/checksum.h"
#include "inject/check/handle/intervals.h"
#include "inject/check/handle/overlap.h"
#include "inject/runtime/process.h"

/* These bound the time of a call among many interleaved buffers, and the memory of a long epoch. */
#define NEIGHBOURS_MAX 64
#define ACCESSES_MAX 4096

typedef struct {
    hd_interval interval; /* first, so that it leads back here */
    hd_in_flight *buffers;
    hd_mpi_part part;
    hd_direction direction;
    uint64_t checksum; /* 0 if there is none */
} open_part;

struct hd_in_flight {
    hd_call start;
    bool open, listed;
    bool overlapped; /* which is reported, and would explain a change */
    uint64_t epoch;  /* of a one-sided call, else 0 */
    size_t count;
    open_part parts[];
};

static hd_interval *open_parts[2]; /* by direction */
static _Atomic size_t listed_count;
static uint64_t epoch = 1;
static hd_in_flight *accesses[ACCESSES_MAX];
static size_t access_count;

static void add_parts(hd_in_flight *buffers, const hd_mpi_buffer *buffer, hd_direction direction)
{
    for (int i = 0; i < buffer->parts; i++) {
        hd_mpi_part part = hd_mpi_buffer_part(buffer, i);
        if (!part.layout || part.layout->is_opaque || part.count <= 0)
            continue;
        hd_layout_bounds bounds = hd_layout_bounds_of(part.layout, part.count);
        hd_interval interval = {.low = (uintptr_t)part.address + (uintptr_t)bounds.low,
                                .high = (uintptr_t)part.address + (uintptr_t)bounds.high};
        if (interval.low >= interval.high)
            continue;
        hd_layout_hold(part.layout);
        buffers->parts[buffers->count++] = (open_part){interval, buffers, part, direction, 0};
    }
}

hd_in_flight *hd_in_flight_describe(const heddle_mpi_call *call)
{
    hd_mpi_buffer sent, received;
    if (!hd_mpi_buffer_of(call, HD_RECEIVED, &received))
        received.parts = 0;
    if (!hd_mpi_buffer_of(call, HD_SENT, &sent) ||
        (received.parts && sent.buffer_at == received.buffer_at))
        sent.parts = 0;
    size_t count = (size_t)sent.parts + (size_t)received.parts;
    hd_in_flight *buffers =
        count ? hd_pool_take(sizeof *buffers + count * sizeof(open_part)) : NULL;
    if (buffers) {
        add_parts(buffers, &sent, HD_SENT);
        add_parts(buffers, &received, HD_RECEIVED);
    }
    return buffers;
}

bool hd_in_flight_any(void)
{
    return atomic_load_explicit(&listed_count, memory_order_relaxed);
}

/* Any synchronisation may have completed a one-sided call, although its request remains. */
static bool is_binding(const hd_in_flight *buffers)
{
    return buffers->open && (!buffers->epoch || buffers->epoch == epoch);
}

typedef struct {
    hd_overlap_probe probe;
    int neighbours;
    const open_part *found;
} search;

static bool stays_apart(hd_interval *interval, void *context)
{
    search *state = context;
    const open_part *other = (const open_part *)interval;
    if (++state->neighbours > NEIGHBOURS_MAX) {
        HD_NOTICE("a buffer that lay among those of over 64 live requests was checked for overlap "
                  "with only 64 of them.");
        return false;
    }
    if (is_binding(other->buffers) && hd_overlap_exists(&state->probe, other->part))
        state->found = other;
    return !state->found;
}

static const open_part *find_overlap(const open_part *own)
{
    search state = {.probe = {.part = own->part}};
    uintptr_t low = own->interval.low, high = own->interval.high;
    if (hd_intervals_visit(open_parts[HD_RECEIVED], low, high, stays_apart, &state) &&
        own->direction == HD_RECEIVED)
        hd_intervals_visit(open_parts[HD_SENT], low, high, stays_apart, &state);
    hd_overlap_probe_end(&state.probe);
    return state.found;
}

void hd_in_flight_check_overlap(hd_in_flight *buffers, const heddle_mpi_call *call)
{
    static const char *const nouns[] = {[HD_SENT] = "send", [HD_RECEIVED] = "receive"};
    for (size_t i = 0; buffers && i < buffers->count; i++) {
        const open_part *other = find_overlap(&buffers->parts[i]);
        if (!other)
            continue;
        buffers->overlapped = other->buffers->overlapped = true;
        hd_handle_misuse(
            "buffer-overlap", hd_call_of(call),
            hd_related_call("the live request was started here", other->buffers->start),
            HD_UNRELATED,
            "The %s buffer of %s overlaps the %s buffer of a live request of %s.\n"
            "Complete that request first, or use separate memory.",
            nouns[buffers->parts[i].direction], call->description->name, nouns[other->direction],
            hd_call_name(other->buffers->start));
        return;
    }
}

static void begin(hd_in_flight *buffers, hd_call start)
{
    buffers->start = start;
    buffers->open = true;
    buffers->epoch = hd_mpi_descriptions[start.function].kind == HEDDLE_MPI_KIND_ACCESS ? epoch : 0;
    for (open_part *each = buffers->parts; each < buffers->parts + buffers->count; each++)
        if (each->direction == HD_SENT)
            each->checksum = hd_part_checksum(each->part);
}

void hd_in_flight_open(hd_in_flight *buffers, hd_call start)
{
    if (!buffers || buffers->open)
        return;
    begin(buffers, start);
    for (open_part *each = buffers->parts; each < buffers->parts + buffers->count; each++)
        open_parts[each->direction] =
            hd_intervals_add(open_parts[each->direction], &each->interval);
    buffers->listed = true;
    listed_count++;
}

static void check_unchanged(const hd_in_flight *buffers, hd_call end)
{
    for (const open_part *each = buffers->parts; each < buffers->parts + buffers->count; each++) {
        uint64_t now = each->checksum ? hd_part_checksum(each->part) : 0;
        if (now == each->checksum)
            continue;
        hd_handle_misuse("send-buffer-changed", buffers->start,
                         hd_related_call("the change was seen here", end), HD_UNRELATED,
                         "The send buffer of %s was %s before the operation was completed.\n"
                         "Complete it first, or send a copy.",
                         hd_call_name(buffers->start), now ? "changed" : "freed");
        return;
    }
}

void hd_in_flight_close(hd_in_flight *buffers, const hd_call *end)
{
    if (!buffers)
        return;
    if (end && is_binding(buffers) && !buffers->overlapped)
        check_unchanged(buffers, *end);
    for (open_part *each = buffers->parts;
         buffers->listed && each < buffers->parts + buffers->count; each++)
        open_parts[each->direction] =
            hd_intervals_remove(open_parts[each->direction], &each->interval);
    if (buffers->listed)
        listed_count--;
    buffers->open = buffers->listed = buffers->overlapped = false;
}

void hd_in_flight_free(hd_in_flight *buffers)
{
    hd_in_flight_close(buffers, NULL);
    for (size_t i = 0; buffers && i < buffers->count; i++)
        hd_layout_drop(buffers->parts[i].part.layout);
    hd_pool_give(buffers);
}

void hd_in_flight_open_access(hd_in_flight *buffers, hd_call start)
{
    if (!buffers || access_count == ACCESSES_MAX) {
        hd_in_flight_free(buffers);
        return;
    }
    begin(buffers, start);
    accesses[access_count++] = buffers;
}

void hd_in_flight_end_epoch(const heddle_mpi_call *call)
{
    hd_call end = access_count ? hd_call_of(call) : (hd_call){0};
    for (size_t i = 0; i < access_count; i++) {
        hd_in_flight_close(accesses[i], &end);
        hd_in_flight_free(accesses[i]);
    }
    access_count = 0;
    epoch++;
}
