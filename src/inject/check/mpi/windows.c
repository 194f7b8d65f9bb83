#include "inject/check/mpi/windows.h"

#include "core/memory/pool.h"
#include "core/os/peek.h"
#include "inject/check/heap/lookup.h"
#include "inject/check/mpi/channel.h"
#include "inject/check/mpi/validity/accesses.h"
#include "inject/check/mpi/validity/storage.h"
#include "inject/check/mpi/validity/validity.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/entry/place.h"
#include "inject/runtime/thread.h"

#include <inttypes.h>

typedef struct hd_window {
    uintptr_t base;     /* if the memory is the program's own */
    hd_exposure *ranks; /* NULL for a dynamic window, and without piggybacks */
    _Atomic int *locks; /* by target */
    _Atomic int locked;
    bool on_heap, locked_all, started, fenced;
    _Atomic hd_node_id unfenced; /* an access that awaits its fence */
    hd_node_id made;
} window;

bool hd_is_window_call(heddle_mpi_function function)
{
    const heddle_mpi_description *description = &hd_mpi_descriptions[function];
    return hd_mpi_creates_window(description) || function == HEDDLE_MPI_Win_free ||
           description->kind == HEDDLE_MPI_KIND_ACCESS ||
           description->kind == HEDDLE_MPI_KIND_EPOCH;
}

static bool is_heap_block(uintptr_t start)
{
    size_t size;
    hd_node_id made;
    return hd_heap_block_at((const void *)start, &size, &made);
}

static void check_memory(const heddle_mpi_call *call, uintptr_t base, int64_t bytes)
{
    const hd_layout *byte = hd_layout_find(hd_mpi.BYTE);
    if (bytes <= 0 || !byte)
        return;
    /* Memory on a device cannot be read either, so only addresses that are none count. */
    if (base < HD_PEEK_PAGE)
        hd_reject_argument(call, 0, "is NULL, but the window has %" PRId64 " bytes", bytes);
    else
        hd_storage_holds(call, 0, (hd_mpi_part){(const char *)base, bytes, byte}, true);
}

static int create(heddle_mpi_call *call, int (*pass_on)(heddle_mpi_call *call))
{
    heddle_mpi_function kind = call->description->base;
    bool own_memory = kind == HEDDLE_MPI_Win_create,
         dynamic = kind == HEDDLE_MPI_Win_create_dynamic;
    hd_exposure own = {0};
    if (!dynamic)
        own = (hd_exposure){hd_mpi_integer_at(call, own_memory, 0),
                            hd_mpi_integer_at(call, own_memory + 1, 0)};
    if (own_memory)
        check_memory(call, call->args.words[0], own.bytes);
    int error = pass_on(call);
    const hd_mpi_comm *comm = error ? NULL : hd_mpi_comm_of(call);
    size_t ranks = comm ? (size_t)comm->size : 0;
    window *fresh = comm ? hd_pool_take(sizeof *fresh + ranks * (sizeof own + sizeof(int))) : NULL;
    if (!fresh)
        return error;
    hd_exposure *all = (hd_exposure *)(fresh + 1);
    *fresh = (window){.base = own_memory && own.bytes ? call->args.words[0] : 0,
                      .locks = (_Atomic int *)(all + ranks),
                      .made = hd_call_path()};
    fresh->on_heap = fresh->base && is_heap_block(fresh->base);
    if (!dynamic && hd_channel_covers(comm) &&
        !heddle_MPI_Allgather(&hd_mpi_direct, &own, sizeof own, hd_mpi.BYTE, all, sizeof own,
                              hd_mpi.BYTE, comm->handle))
        fresh->ranks = all;
    hd_mpi_comm *members =
        (hd_mpi_comm *)hd_mpi_comm_find(hd_mpi_handle_at(call, call->description->arity - 1, 0));
    if (members)
        members->window = fresh;
    else
        hd_pool_give(fresh);
    return 0;
}

static void report_unfenced(const heddle_mpi_call *call, const window *win, const char *detail)
{
    if (win->unfenced)
        hd_mismatch_at(hd_call_path(), (hd_related){.message = "the access", .path = win->unfenced},
                       "window-epoch", "%s is called%s before a fence has completed an access.",
                       call->description->name, detail);
}

/* Programs often free the block just before the window, when no access can reach it any more. */
static void check_lifetime(const heddle_mpi_call *call, const window *win, bool is_exposed)
{
    const hd_thread *self = hd_thread_self;
    bool returned = self && win->base >= self->stack.low && win->base < hd_mpi_here.frame &&
                    hd_mpi_here.frame < self->stack.high;
    bool freed = is_exposed && win->on_heap && hd_check_on(HD_CHECK_MEM | HD_CHECK_MEMINIT) &&
                 !is_heap_block(win->base);
    if (returned || freed)
        hd_mismatch_at(
            hd_call_path(), (hd_related){.message = "created here", .path = win->made},
            "window-memory", "%s is called, but the window's memory %s.", call->description->name,
            returned ? "is a variable of a function that has returned" : "has been freed");
}

static void check_free(const heddle_mpi_call *call)
{
    hd_mpi_comm *members = (hd_mpi_comm *)hd_mpi_comm_to_free(call);
    window *win = members ? members->window : NULL;
    if (!win)
        return;
    report_unfenced(call, win, "");
    if (win->locked || win->locked_all || win->started)
        HD_MISMATCH("window-epoch", "MPI_Win_free is called while the window is %s.",
                    win->started ? "in an epoch of MPI_Win_start" : "locked");
    check_lifetime(call, win, false);
    members->window = NULL;
    hd_pool_give(win);
}

static void check_access(const heddle_mpi_call *call, window *win, int target)
{
    if (!win->locked_all && !win->locks[target] && !win->started) {
        if (!win->fenced)
            HD_MISMATCH("window-epoch",
                        "%s is called outside an epoch.\nOpen one first, with MPI_Win_fence, "
                        "MPI_Win_start or a lock of the target.",
                        call->description->name);
        else if (!win->unfenced)
            win->unfenced = hd_call_path();
    }
    hd_check_access(call, win->ranks ? &win->ranks[target] : NULL);
}

static void require(const heddle_mpi_call *call, bool is_met, const char *need)
{
    if (!is_met)
        HD_MISMATCH("window-epoch", "%s is called without %s.", call->description->name, need);
}

static void check_epoch(const heddle_mpi_call *call, const window *win, int target)
{
    switch (call->function) {
    case HEDDLE_MPI_Win_fence:
        if (call->args.Win_fence.assertion & hd_mpi.MODE_NOPRECEDE)
            report_unfenced(call, win, " with MPI_MODE_NOPRECEDE");
        require(call, !win->locked && !win->locked_all, "unlocking the window first");
        check_lifetime(call, win, true);
        break;
    case HEDDLE_MPI_Win_post:
    case HEDDLE_MPI_Win_wait:
        check_lifetime(call, win, true);
        break;
    case HEDDLE_MPI_Win_lock:
    case HEDDLE_MPI_Win_lock_all:
    case HEDDLE_MPI_Win_start:
        report_unfenced(call, win, "");
        break;
    case HEDDLE_MPI_Win_unlock:
        require(call, target < 0 || win->locks[target], "a lock of that rank");
        break;
    case HEDDLE_MPI_Win_flush:
    case HEDDLE_MPI_Win_flush_local:
        require(call, target < 0 || win->locks[target] || win->locked_all, "a lock of that rank");
        break;
    case HEDDLE_MPI_Win_unlock_all:
        require(call, win->locked_all, "MPI_Win_lock_all");
        break;
    case HEDDLE_MPI_Win_complete:
        require(call, win->started, "MPI_Win_start");
        break;
    default:
        break;
    }
}

static void advance_epoch(const heddle_mpi_call *call, window *win, int target)
{
    heddle_mpi_function function = call->function;
    if (function == HEDDLE_MPI_Win_fence) {
        win->fenced = !(call->args.Win_fence.assertion & hd_mpi.MODE_NOSUCCEED);
        win->unfenced = HD_NODE_ROOT;
    } else if (function == HEDDLE_MPI_Win_lock_all || function == HEDDLE_MPI_Win_unlock_all) {
        win->locked_all = function == HEDDLE_MPI_Win_lock_all;
    } else if (function == HEDDLE_MPI_Win_start || function == HEDDLE_MPI_Win_complete) {
        win->started = function == HEDDLE_MPI_Win_start;
    } else if (target >= 0 && (function == HEDDLE_MPI_Win_lock ||
                               (function == HEDDLE_MPI_Win_unlock && win->locks[target]))) {
        win->locks[target] += function == HEDDLE_MPI_Win_lock ? 1 : -1;
        win->locked += function == HEDDLE_MPI_Win_lock ? 1 : -1;
    }
}

/* -1 unless the call names a rank of the window. */
static int target_of(const heddle_mpi_call *call, const hd_mpi_comm *members)
{
    for (int position = 0; position < call->description->arity; position++) {
        int rank = (int)call->args.words[position];
        if (hd_mpi_parameter(call->description, position)->type == HEDDLE_MPI_TYPE_RANK)
            return rank >= 0 && rank < members->size ? rank : -1;
    }
    return -1;
}

int hd_follow_window_call(heddle_mpi_call *call, int (*pass_on)(heddle_mpi_call *call))
{
    if (hd_mpi_creates_window(call->description))
        return create(call, pass_on);
    if (call->function == HEDDLE_MPI_Win_free) {
        check_free(call);
        return pass_on(call);
    }
    const hd_mpi_comm *members = hd_mpi_comm_of(call);
    window *win = members ? members->window : NULL;
    if (!win)
        return pass_on(call);
    int target = target_of(call, members);
    if (call->description->kind == HEDDLE_MPI_KIND_EPOCH)
        check_epoch(call, win, target);
    else if (target >= 0)
        check_access(call, win, target);
    int error = pass_on(call);
    if (!error)
        advance_epoch(call, win, target);
    return error;
}
