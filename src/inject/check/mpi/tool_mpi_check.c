/* The check `mpi`. It sits below the tool that follows waits, so that a rank which waits here seems
 * to wait in the program's call. Every call goes on to MPI, whatever is wrong with it. */
#include "inject/check/mpi/agreement.h"
#include "inject/check/mpi/collectives.h"
#include "inject/check/mpi/fatal_errors.h"
#include "inject/check/mpi/matching.h"
#include "inject/check/mpi/order_log.h"
#include "inject/check/mpi/phases.h"
#include "inject/check/mpi/requests.h"
#include "inject/check/mpi/transfers.h"
#include "inject/check/mpi/validity/storage.h"
#include "inject/check/mpi/validity/validity.h"
#include "inject/check/mpi/windows.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/runtime/process.h"

#include <errno.h>

typedef int handler(heddle_mpi_call *call);

static const heddle_mpi_call *const mpi = &hd_mpi_direct;
static handler *handlers[HEDDLE_MPI_FUNCTIONS];

static void deliver(const hd_piggyback *piggyback)
{
    (piggyback->kind == HD_PIGGYBACK_COLLECTIVE ? hd_collectives_deliver
                                                : hd_matching_deliver)(piggyback);
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the latest first. So this runs after
 * whatever the program's libraries send from their own. */
static int finish(heddle_mpi_handle comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    if (hd_channel_covers(hd_mpi_comm_find(hd_mpi.COMM_WORLD))) {
        hd_collectives_finish();
        hd_channel_settle();
        hd_matching_finish();
        hd_channel_settle();
        hd_channel_close();
    }
    hd_fatal_errors_stop();
    return 0;
}

static int copy_nothing(heddle_mpi_handle comm, int key, void *state, void *value, void *copy,
                        int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = 0;
    return 0;
}

static void join_ranks(const hd_mpi_comm *world)
{
    int key;
    hd_phase_after_init();
    if (hd_agreement_reach(world->rank, world->size) && hd_channel_open(deliver)) {
        hd_order_log_start(world->size);
        HD_NOTICE(
            "the check 'mpi' sent messages of its own, so times in MPI are longer than usual.");
    }
    hd_fatal_errors_start();
    heddle_MPI_Comm_create_keyval(mpi, (heddle_mpi_callback)copy_nothing,
                                  (heddle_mpi_callback)finish, &key, NULL);
    heddle_MPI_Comm_set_attr(mpi, hd_mpi.COMM_SELF, key, NULL);
    heddle_MPI_Comm_free_keyval(mpi, &key);
}

static int on_init(heddle_mpi_call *call, void *state)
{
    (void)state;
    if (hd_mpi_is_forked())
        return heddle_mpi_next(call);
    bool first = !hd_mpi_comm_find(hd_mpi.COMM_WORLD);
    hd_error_watch outer = hd_errors_watch(call);
    hd_phase_before_init(call);
    hd_agreement_offer();
    int error = heddle_mpi_next(call), saved_errno = errno;
    const hd_mpi_comm *world = hd_mpi_comm_find(hd_mpi.COMM_WORLD);
    hd_errors_judge(error, outer);
    if (!error && first && world)
        join_ranks(world);
    errno = saved_errno;
    return error;
}

static int on_session_init(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_phase_note_session();
    if (!hd_mpi_comm_find(hd_mpi.COMM_WORLD))
        HD_NOTICE("the check 'mpi' compares calls between ranks only after MPI_Init, not in a "
                  "session alone.");
    return heddle_mpi_next(call);
}

static int on_abort(heddle_mpi_call *call, void *state)
{
    (void)state;
    hd_phase_excuse_finalize();
    return heddle_mpi_next(call);
}

static int on_call(heddle_mpi_call *call, void *state)
{
    (void)state;
    if (hd_mpi_is_forked())
        return heddle_mpi_next(call);
    hd_error_watch outer = hd_errors_watch(call);
    bool running = hd_phase_enter(call);
    if (running && hd_arguments_are_valid(call))
        hd_buffers_are_valid(call);
    int error = running ? handlers[call->function](call) : heddle_mpi_next(call);
    hd_errors_judge(error, outer);
    hd_phase_leave();
    return error;
}

static int follow_finalize(heddle_mpi_call *call)
{
    hd_phase_before_finalize();
    return heddle_mpi_next(call);
}

static int follow_completion(heddle_mpi_call *call)
{
    hd_collectives_catch_up(call->description->kind == HEDDLE_MPI_KIND_WAIT);
    return heddle_mpi_next(call);
}

static int follow_request(heddle_mpi_call *call)
{
    return hd_follow_new_request(call, hd_mpi_is_collective(call->function) ? hd_follow_collective
                                                                            : heddle_mpi_next);
}

static int follow_window(heddle_mpi_call *call)
{
    return hd_follow_window_call(call, hd_mpi_is_collective(call->function) ? hd_follow_collective
                                       : heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_REQUEST)
                                           ? follow_request
                                           : heddle_mpi_next);
}

static handler *handler_of(heddle_mpi_function function)
{
    const heddle_mpi_description *description = &hd_mpi_descriptions[function];
    if (hd_is_window_call(function))
        return follow_window;
    if (hd_mpi_makes_request(description))
        return follow_request;
    if (hd_mpi_is_collective(function))
        return hd_follow_collective;
    if (description->kind <= HEDDLE_MPI_KIND_EXCHANGE)
        return hd_follow_message;
    return hd_mpi_completes_requests(description) ? follow_completion : heddle_mpi_next;
}

static bool start(heddle_mpi_setup *setup)
{
    if (!hd_check_on(HD_CHECK_MPI))
        return false;
    hd_mpi_untimely_binding = hd_phase_check_binding;
    hd_layouts_want();
    hd_validity_prepare();
    hd_storage_start();
    hd_transfer_requests_start();
    for (heddle_mpi_function function = 0; function < HEDDLE_MPI_FUNCTIONS; function++) {
        handlers[function] = handler_of(function);
        setup->wrappers[function] = hd_phase_governs(function) ? on_call : NULL;
    }
    handlers[HEDDLE_MPI_Mprobe] = handlers[HEDDLE_MPI_Improbe] = hd_follow_matching_probe;
    handlers[HEDDLE_MPI_Request_free] = hd_follow_request_free;
    handlers[HEDDLE_MPI_Comm_free] = handlers[HEDDLE_MPI_Comm_disconnect] = hd_follow_comm_free;
    handlers[HEDDLE_MPI_Comm_get_errhandler] = handlers[HEDDLE_MPI_Errhandler_get] =
        hd_follow_errhandler;
    handlers[HEDDLE_MPI_Comm_set_errhandler] = handlers[HEDDLE_MPI_Errhandler_set] =
        hd_follow_errhandler;
    handlers[HEDDLE_MPI_Finalize] = follow_finalize;
    setup->wrappers[HEDDLE_MPI_Init] = setup->wrappers[HEDDLE_MPI_Init_thread] = on_init;
    setup->wrappers[HEDDLE_MPI_Session_init] = on_session_init;
    setup->wrappers[HEDDLE_MPI_Abort] = on_abort;
    return true;
}

const hd_mpi_tool hd_tool_mpi_check = {.name = "mpi_check", .start = start, .judges = true};
