#include "inject/check/mpi/collectives.h"

#include "core/base/hash.h"
#include "core/memory/map.h"
#include "core/os/clock.h"
#include "inject/check/mpi/order_log.h"
#include "inject/check/mpi/shares.h"

#include <sched.h>
#include <string.h>

/* Far longer than two piggybacks need to cross. */
#define BRIEF_WAIT_NS (5 * HD_MILLISECOND)
#define SPIN_NS (20 * HD_MICROSECOND)

/* The first of two piggybacks that are to be compared. */
typedef struct {
    hd_piggyback piggyback;
    bool is_own;
    hd_node_id path;
} comparison;

typedef struct {
    uint64_t calls;
    const void *occupant; /* the thread that is in a blocking one */
    bool out_of_step;     /* after one fault of order, all later calls would seem wrong too */
} history;

static heddle_spinlock lock;
static hd_map comparisons = HD_MAP_OF(comparison), histories = HD_MAP_OF(history);
static _Atomic unsigned awaited; /* own piggybacks that have not met theirs */
static atomic_bool owes_wait;
static bool finished;
static hd_node_id finish_path;

/* The caller holds the lock, for these two. */
static history *history_of(uint64_t comm)
{
    static history spare;
    history *found = hd_map_reach(&histories, comm);
    return found ? found : memset(&spare, 0, sizeof spare);
}

static void report_absence(const hd_piggyback *other)
{
    history *past = history_of(other->comm);
    if (past->out_of_step || other->number <= past->calls)
        return;
    past->out_of_step = true;
    hd_mismatch_at(finish_path, hd_remote_call_related(&other->call, "called here"),
                   "collective-missing",
                   "MPI_Finalize is called without joining the %s of rank %d.",
                   hd_mpi_descriptions[other->call.function].name, other->call.rank);
}

static void compare_or_keep(const comparison *fresh, int peer)
{
    const hd_piggyback *piggyback = &fresh->piggyback;
    uint64_t key = hd_hash_pair(hd_hash_pair(piggyback->comm, piggyback->number), (uint64_t)peer);
    hd_mpi_acquire(&lock);
    comparison *first = hd_map_find(&comparisons, key);
    if (first && first->is_own != fresh->is_own) {
        const comparison *own = first->is_own ? first : fresh,
                         *other = first->is_own ? fresh : first;
        const history *past = hd_map_find(&histories, piggyback->comm);
        if (!(past && past->out_of_step) &&
            !hd_shares_compare(&own->piggyback, &other->piggyback, own->path))
            history_of(piggyback->comm)->out_of_step = true;
        awaited -= first->is_own;
        hd_map_remove(&comparisons, first);
    } else if (finished && !fresh->is_own) {
        report_absence(piggyback);
    } else if (!first && (first = hd_map_reach(&comparisons, key))) {
        *first = *fresh;
        awaited += fresh->is_own;
    }
    hd_mpi_release(&lock);
}

void hd_collectives_deliver(const hd_piggyback *piggyback)
{
    compare_or_keep(&(comparison){.piggyback = *piggyback}, piggyback->rank);
}

static void wait_briefly(void)
{
    uint64_t start = hd_os_now_ns(), waited = 0;
    for (hd_channel_drain(); awaited && waited < BRIEF_WAIT_NS; hd_channel_drain()) {
        if (waited > SPIN_NS)
            sched_yield();
        waited = hd_os_now_ns() - start;
    }
    owes_wait = false;
}

void hd_collectives_catch_up(bool will_block)
{
    if (awaited && will_block && owes_wait)
        wait_briefly();
    else if (awaited)
        hd_channel_drain();
}

static void send_to(const hd_shares *shares, int peer, hd_node_id path)
{
    comparison own = {hd_shares_piggyback(shares, peer), true, path};
    hd_channel_send(hd_mpi_world_rank(shares->comm, peer), &own.piggyback);
    compare_or_keep(&own, peer);
}

static void send_to_partners(const hd_shares *shares, hd_node_id path)
{
    const hd_mpi_comm *comm = shares->comm;
    int next = (comm->rank + 1) % comm->size, previous = (comm->rank + comm->size - 1) % comm->size;
    if (comm->inter) {
        for (int peer = 0; peer < comm->peers; peer++)
            send_to(shares, peer, path);
        return;
    }
    if (next != comm->rank)
        send_to(shares, next, path);
    if (previous != next)
        send_to(shares, previous, path);
    for (int peer = 0; shares->pairwise && peer < comm->size; peer++)
        if (peer != comm->rank && peer != next && peer != previous && hd_shares_link(shares, peer))
            send_to(shares, peer, path);
}

/* The call's number on its communicator. */
static uint64_t enter(const heddle_mpi_call *call, uint64_t comm, hd_node_id path)
{
    static _Thread_local char self;
    hd_mpi_acquire(&lock);
    history *past = history_of(comm);
    uint64_t number = ++past->calls;
    bool crowded = past->occupant && past->occupant != &self;
    past->occupant = &self;
    hd_mpi_release(&lock);
    if (crowded)
        hd_mismatch_at(
            path, HD_UNRELATED, "collective-threads",
            "%s is called while another thread is in a collective on the same "
            "communicator.\nOrder the calls, or give each thread a communicator of its own.",
            call->description->name);
    return number;
}

static void leave(uint64_t comm)
{
    hd_mpi_acquire(&lock);
    history_of(comm)->occupant = NULL;
    hd_mpi_release(&lock);
}

static bool is_logged(const heddle_mpi_call *call, hd_node_id path)
{
    const heddle_mpi_description *description = call->description;
    return description->kind == HEDDLE_MPI_KIND_COLLECTIVE &&
           !heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_REQUEST) &&
           (description->base < HEDDLE_MPI_Neighbor_allgather ||
            description->base > HEDDLE_MPI_Neighbor_alltoallw) &&
           hd_order_wants(path);
}

int hd_follow_collective(heddle_mpi_call *call)
{
    bool frees = call->function == HEDDLE_MPI_Win_free || call->function == HEDDLE_MPI_File_close;
    const hd_mpi_comm *comm = frees ? hd_mpi_comm_to_free(call) : hd_mpi_comm_of(call);
    if (!hd_channel_covers(comm))
        return heddle_mpi_next(call);
    hd_node_id path = hd_call_path();
    uint64_t id = comm->id;
    hd_shares shares;
    hd_shares_of(call, comm, &shares);
    shares.common.number = enter(call, id, path);
    hd_shares_compare_own(&shares, path);
    send_to_partners(&shares, path);
    owes_wait = true;
    hd_collectives_catch_up(!(call->description->flags & HEDDLE_MPI_NONBLOCKING));

    hd_order_record record = {.begin = is_logged(call, path) ? hd_order_moment() : 0,
                              .other = hd_hash_pair(id, shares.common.number),
                              .path = path};
    int error = heddle_mpi_next(call);
    leave(id);
    hd_collectives_catch_up(false);
    record.end = error ? 0 : hd_order_moment();
    hd_order_add(call->function == HEDDLE_MPI_Barrier ? HD_ORDER_BARRIER : HD_ORDER_COLLECTIVE,
                 record);
    return error;
}

int hd_follow_comm_free(heddle_mpi_call *call)
{
    const hd_mpi_comm *comm = hd_mpi_comm_to_free(call);
    uint64_t id = comm ? comm->id : 0;
    int error = heddle_mpi_next(call);
    hd_mpi_acquire(&lock);
    history *past = error || !comm ? NULL : hd_map_find(&histories, id);
    if (past && !past->out_of_step)
        hd_map_remove(&histories, past);
    hd_mpi_release(&lock);
    return error;
}

void hd_collectives_finish(void)
{
    finish_path = hd_call_path();
    hd_channel_drain();
    finished = true;
    /* Of several that are missing, the first is the one to name. */
    uint64_t key;
    for (int pass = 0; pass < 2; pass++) {
        uint32_t cursor = 0;
        for (comparison *each; (each = hd_map_next(&comparisons, &cursor, &key));)
            if (!each->is_own &&
                (pass || each->piggyback.number == history_of(each->piggyback.comm)->calls + 1))
                report_absence(&each->piggyback);
    }
}
