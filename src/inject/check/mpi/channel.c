#include "inject/check/mpi/channel.h"

#include "core/base/hash.h"
#include "core/memory/pool.h"
#include "inject/runtime/process.h"

#include <sched.h>

typedef struct buffer {
    struct buffer *next;
    heddle_mpi_handle request;
    hd_piggyback piggyback;
} buffer;

static const heddle_mpi_call *const mpi = &hd_mpi_direct;
static heddle_mpi_handle comm;
static atomic_bool is_open;
static void (*deliver_piggyback)(const hd_piggyback *piggyback);
static uint32_t launch;

static heddle_spinlock outbox_lock;
static buffer *oldest, *newest;
static _Atomic uint64_t *sent_to;

static atomic_bool draining;
static heddle_mpi_handle inbox_request;
static hd_piggyback inbox;
static uint64_t delivered;

static void post_receive(void)
{
    heddle_MPI_Irecv(mpi, &inbox, sizeof inbox, hd_mpi.BYTE, hd_mpi.ANY_SOURCE, 0, comm,
                     &inbox_request);
}

bool hd_channel_open(void (*deliver)(const hd_piggyback *piggyback))
{
    const hd_segment_header *process = hd_process_header();
    if (heddle_MPI_Comm_dup(mpi, hd_mpi.COMM_WORLD, &comm))
        return false;
    sent_to = hd_pool_take(2 * (size_t)process->ranks * sizeof *sent_to);
    uint32_t own[] = {!sent_to, (uint32_t)hd_hash_pair(process->start_epoch_ns, process->pid)},
             all[2];
    heddle_MPI_Allreduce(mpi, own, all, 2, hd_mpi.UINT32_T, hd_mpi.BOR, comm);
    if (all[0])
        return false;
    launch = own[1];
    heddle_MPI_Bcast(mpi, &launch, 1, hd_mpi.UINT32_T, 0, comm);
    deliver_piggyback = deliver;
    post_receive();
    is_open = true;
    return true;
}

bool hd_channel_covers(const hd_mpi_comm *members)
{
    return is_open && members && !members->spans_worlds;
}

uint32_t hd_channel_launch(void)
{
    return launch;
}

static bool has_ended(heddle_mpi_handle *request)
{
    int done = 0;
    heddle_MPI_Test(mpi, request, &done, hd_mpi.STATUS_IGNORE);
    return done;
}

static void queue_buffer(buffer *waiting)
{
    waiting->next = NULL;
    hd_mpi_acquire(&outbox_lock);
    *(oldest ? &newest->next : &oldest) = waiting;
    newest = waiting;
    hd_mpi_release(&outbox_lock);
}

/* Stops at the first that is still under way, which goes to the back. True if none is left. */
static bool reap_buffers(void)
{
    for (;;) {
        hd_mpi_acquire(&outbox_lock);
        buffer *first = oldest;
        oldest = first ? first->next : NULL;
        hd_mpi_release(&outbox_lock);
        if (!first)
            return true;
        if (!has_ended(&first->request)) {
            queue_buffer(first);
            return false;
        }
        hd_pool_give(first);
    }
}

void hd_channel_send(int world_rank, const hd_piggyback *piggyback)
{
    buffer *fresh = world_rank == HD_NO_RANK || !is_open ? NULL : hd_pool_take(sizeof *fresh);
    if (!fresh)
        return;
    fresh->piggyback = *piggyback;
    sent_to[world_rank]++;
    heddle_MPI_Isend(mpi, &fresh->piggyback, sizeof *piggyback, hd_mpi.BYTE, world_rank, 0, comm,
                     &fresh->request);
    queue_buffer(fresh);
    reap_buffers();
}

void hd_channel_drain(void)
{
    if (!is_open || atomic_exchange(&draining, true))
        return;
    while (has_ended(&inbox_request)) {
        hd_piggyback piggyback = inbox;
        post_receive();
        delivered++;
        deliver_piggyback(&piggyback);
    }
    draining = false;
}

void hd_channel_settle(void)
{
    int ranks = hd_mpi_comm_find(hd_mpi.COMM_WORLD)->size;
    uint64_t *counts = (uint64_t *)sent_to + ranks, expected = 0;
    heddle_mpi_handle request = 0;
    for (int rank = 0; rank < ranks; rank++)
        counts[rank] = sent_to[rank];
    heddle_MPI_Ireduce_scatter_block(mpi, counts, &expected, 1, hd_mpi.UINT64_T, hd_mpi.SUM, comm,
                                     &request);
    for (; !has_ended(&request) || delivered < expected || !reap_buffers(); sched_yield())
        hd_channel_drain();
    /* Or a fast rank's next piggybacks could be counted in place of a slow rank's earlier ones. */
    heddle_MPI_Barrier(mpi, comm);
}

void hd_channel_close(void)
{
    is_open = false;
    heddle_MPI_Cancel(mpi, &inbox_request);
    heddle_MPI_Wait(mpi, &inbox_request, hd_mpi.STATUS_IGNORE);
    heddle_MPI_Comm_free(mpi, &comm);
}
