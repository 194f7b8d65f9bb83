/* What a crash report needs of MPI: each thread's latest calls, MPI_Abort, and MPI's phase. */
#include "inject/fault/crash.h"
#include "inject/fault/snapshot.h"
#include "inject/mpi/entry/python.h"
#include "inject/mpi/tools/recent.h"

/* A fork gives the thread a new hd_thread, and so a new ring. */
static _Thread_local struct {
    hd_thread *thread;
    hd_recent_record *ring;
} own;

static inline int remember(heddle_mpi_call *call, int peer, int tag)
{
    if (HD_UNLIKELY(own.thread != hd_thread_self)) {
        own.thread = hd_thread_self;
        own.ring = own.thread ? hd_recent_calls(own.thread) : NULL;
    }
    if (HD_LIKELY(own.ring))
        hd_mpi_remember(own.ring, call->function, call->site, peer, tag,
                        hd_python_site_frame(call->site));
    return hd_mpi_jump_to_next(call);
}

static int on_send(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    return remember(call, (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_DEST),
                    (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_SEND_TAG));
}

static int on_receive(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    return remember(call, (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_SOURCE),
                    (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_RECV_TAG));
}

static int on_other(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    bool has_root = heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_ROOT);
    return remember(call, has_root ? (int)heddle_mpi_arg(call, HEDDLE_MPI_ARG_ROOT) : 0, 0);
}

static int on_init(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    int error = remember(call, 0, 0);
    if (!error && hd_mpi_running) {
        hd_own_exit_record()->mpi_phase = HD_MPI_STARTED;
        hd_own_exit_record()->concurrent = hd_mpi_concurrent;
    }
    return error;
}

static int on_finalize(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    hd_own_exit_record()->mpi_phase = HD_MPI_FINALIZING;
    return remember(call, 0, 0);
}

static int on_abort(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    hd_crash_before_mpi_abort((int)call->args.words[1]);
    return heddle_mpi_next(call);
}

static bool start(heddle_mpi_setup *setup)
{
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        const heddle_mpi_description *about = &hd_mpi_descriptions[function];
        const int8_t *at = about->at;
        if (about->kind >= HEDDLE_MPI_KIND_OTHER)
            continue;
        setup->wrappers[function] =
            at[HEDDLE_MPI_ARG_DEST] >= 0 && at[HEDDLE_MPI_ARG_SEND_TAG] >= 0     ? on_send
            : at[HEDDLE_MPI_ARG_SOURCE] >= 0 && at[HEDDLE_MPI_ARG_RECV_TAG] >= 0 ? on_receive
                                                                                 : on_other;
    }
    setup->wrappers[HEDDLE_MPI_Init] = setup->wrappers[HEDDLE_MPI_Init_thread] = on_init;
    setup->wrappers[HEDDLE_MPI_Finalize] = on_finalize;
    setup->wrappers[HEDDLE_MPI_Abort] = on_abort;
    return true;
}

const hd_mpi_tool hd_tool_recent = {.name = "recent", .start = start};
