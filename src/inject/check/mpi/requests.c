#include "inject/check/mpi/requests.h"

#include "core/base/hash.h"
#include "core/memory/pool.h"
#include "inject/check/mpi/collectives.h"
#include "inject/check/mpi/queues.h"
#include "inject/check/mpi/transfers.h"
#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/state/completion.h"

typedef struct request {
    hd_queue_link link;
    hd_transfer sides[2]; /* by hd_direction */
    bool persistent, active, cancelled;
    /* Requests that end at once share a handle, so it is unknown which of them a call waited for.
     * They count as waited for when the last has ended, unless one of them was only tested. */
    struct request *ended_before;
    bool polled;
} request;

static heddle_spinlock lock;
static hd_queues requests = HD_QUEUES;
static atomic_bool any_cancelled;

/* MPI may give a handle to another thread before the call that ended it has returned. So that call
 * first moves its requests under keys of its thread's own. */
static uint64_t private_key(heddle_mpi_handle handle)
{
    static _Thread_local char own;
    return hd_hash_pair(handle, (uintptr_t)&own);
}

static request *find(uint64_t key)
{
    hd_mpi_acquire(&lock);
    request *found = hd_queue_first(&requests, key);
    hd_mpi_release(&lock);
    return found;
}

static request *take(uint64_t key)
{
    hd_mpi_acquire(&lock);
    request *found = hd_queue_first(&requests, key);
    if (found)
        hd_queue_remove(&requests, key, &found->link);
    hd_mpi_release(&lock);
    return found;
}

static void put(uint64_t key, request *entry)
{
    hd_mpi_acquire(&lock);
    if (entry)
        hd_queue_append(&requests, key, &entry->link);
    hd_mpi_release(&lock);
}

static void discard(request *entry)
{
    hd_layout_drop(entry->sides[HD_SENT].envelope.layout);
    hd_layout_drop(entry->sides[HD_RECEIVED].envelope.layout);
    hd_pool_give(entry);
}

static void begin(request *entry)
{
    hd_transfer_begin(&entry->sides[HD_RECEIVED]);
    hd_transfer_begin(&entry->sides[HD_SENT]);
    entry->active = true;
    entry->cancelled = false;
}

static void end(request *entry, hd_receive_outcome outcome, const void *status)
{
    hd_transfer_end(&entry->sides[HD_SENT], outcome, NULL);
    hd_transfer_end(&entry->sides[HD_RECEIVED], outcome, status);
    entry->active = false;
}

int hd_follow_new_request(heddle_mpi_call *call, int (*pass_on)(heddle_mpi_call *call))
{
    request *entry = hd_pool_take(sizeof *entry);
    if (!entry)
        return pass_on(call);
    entry->persistent = call->description->flags & HEDDLE_MPI_PERSISTENT;
    if (call->description->kind <= HEDDLE_MPI_KIND_EXCHANGE) {
        hd_node_id path = hd_call_path();
        for (hd_direction side = HD_SENT; side <= HD_RECEIVED; side++) {
            entry->sides[side] = hd_transfer_of(call, side, path);
            hd_layout_hold(entry->sides[side].envelope.layout);
        }
    }
    if (!entry->persistent)
        begin(entry);
    int error = pass_on(call);
    if (error) {
        end(entry, hd_error_is_refusal(error) ? HD_RECEIVE_VOID : HD_RECEIVE_FAILED, NULL);
        discard(entry);
        return error;
    }
    /* MPICH 4 leaves the status of MPI_Isendrecv unset. */
    if (call->description->kind == HEDDLE_MPI_KIND_EXCHANGE)
        hd_transfer_end(&entry->sides[HD_RECEIVED], HD_RECEIVE_UNSEEN, NULL);
    put(hd_mpi_pointed_handle(call, HEDDLE_MPI_ARG_REQUEST), entry);
    return 0;
}

int hd_follow_start(heddle_mpi_call *call)
{
    for (int i = 0; i < hd_mpi_request_count(call); i++) {
        request *entry = find(hd_mpi_request_at(call, i));
        if (entry && entry->persistent && !entry->active)
            begin(entry);
    }
    return heddle_mpi_next(call);
}

/* Hands a request that has ended to one that shares its handle, or else logs all that it was
 * handed. */
static void retire(request *entry, heddle_mpi_handle handle)
{
    request *heir = hd_mpi_concurrent ? NULL : find(handle);
    bool polled = entry->polled || (hd_mpi_concurrent && find(handle));
    if (heir) {
        heir->polled |= polled;
        heir->ended_before = entry->ended_before;
        entry->ended_before = NULL;
        if (entry->sides[HD_SENT].logged) {
            entry->ended_before = heir->ended_before;
            heir->ended_before = entry;
            return;
        }
    }
    for (request *next; entry; entry = next) {
        next = entry->ended_before;
        if (!polled)
            hd_transfer_log_wait(&entry->sides[HD_SENT]);
        discard(entry);
    }
}

static void on_completed(heddle_mpi_handle handle, const void *status, void *context)
{
    const heddle_mpi_call *call = context;
    uint64_t key = hd_mpi_concurrent ? private_key(handle) : handle;
    request *entry = take(key);
    if (!entry)
        return;
    bool waited = call->function == HEDDLE_MPI_Wait || call->function == HEDDLE_MPI_Waitall;
    bool was_active = entry->active;
    if (was_active && status && any_cancelled && hd_mpi_status_cancelled(status))
        end(entry, HD_RECEIVE_VOID, NULL);
    else if (was_active)
        end(entry,
            !status  ? HD_RECEIVE_FAILED
            : waited ? HD_RECEIVE_WAITED
                     : HD_RECEIVE_POLLED,
            status);
    entry->polled |= !waited;
    if (!entry->persistent) {
        retire(entry, handle);
        return;
    }
    if (was_active && waited)
        hd_transfer_log_wait(&entry->sides[HD_SENT]);
    put(handle, entry);
}

int hd_follow_completion(heddle_mpi_call *call)
{
    int count = hd_mpi_concurrent ? hd_mpi_request_count(call) : 0;
    for (int i = 0; i < count; i++)
        put(private_key(hd_mpi_request_at(call, i)), take(hd_mpi_request_at(call, i)));
    hd_collectives_catch_up(call->description->kind == HEDDLE_MPI_KIND_WAIT);
    int error = hd_mpi_next_completing(call, on_completed, call);
    for (int i = 0; i < count; i++)
        put(hd_mpi_request_at(call, i), take(private_key(hd_mpi_request_at(call, i))));
    /* A persistent receive keeps its handle when it fails. */
    bool truncated = error && hd_mpi_request_count(call) == 1 && !hd_error_is_refusal(error);
    request *entry = truncated ? find(hd_mpi_request_at(call, 0)) : NULL;
    if (entry && entry->active)
        end(entry, HD_RECEIVE_FAILED, NULL);
    return error;
}

int hd_follow_cancel(heddle_mpi_call *call)
{
    request *entry = hd_mpi_request_count(call) ? find(hd_mpi_request_at(call, 0)) : NULL;
    if (entry)
        entry->cancelled = true;
    any_cancelled = true;
    return heddle_mpi_next(call);
}

int hd_follow_request_free(heddle_mpi_call *call)
{
    heddle_mpi_handle handle = hd_mpi_request_count(call) ? hd_mpi_request_at(call, 0) : 0;
    request *entry = take(handle);
    if (!entry)
        return heddle_mpi_next(call);
    int done = 0;
    heddle_mpi_status status = {{0}};
    if (entry->active && entry->cancelled)
        heddle_MPI_Request_get_status(&hd_mpi_direct, handle, &done, &status);
    if (done)
        end(entry, hd_mpi_status_cancelled(&status) ? HD_RECEIVE_VOID : HD_RECEIVE_POLLED, &status);
    else if (entry->active)
        end(entry, entry->cancelled ? HD_RECEIVE_LOST : HD_RECEIVE_UNSEEN, NULL);
    entry->polled = true;
    retire(entry, handle);
    return heddle_mpi_next(call);
}
