/* MPICH ends a job for an error by having its launcher kill every rank, with no exit or signal that
 * heddle could see. Each error first passes one of two functions, which MPICH lets a preloaded
 * library stand in front of. While all handlers are the fatal one, that call is the rank's end. */
#include "inject/fault/crash.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/mpi/entry/tool.h"
#include "inject/mpi/tools/errors.h"

typedef int error_return(void *object, const char *function, int code);

atomic_bool hd_mpi_errors_may_return;

static int pass_on(error_return *_Atomic *cache, const char *name, uintptr_t caller, void *object,
                   const char *function, int code)
{
    if (!*cache)
        *cache = (error_return *)(uintptr_t)hd_definition_for(name, caller, NULL);
    error_return *next = *cache;
    bool is_recorded = hd_mpi_running && !hd_mpi_errors_may_return && hd_crash_before_mpi_error();
    int result = next ? next(object, function, code) : code;
    /* A handler was set unseen, as for a session or by a tool. */
    if (is_recorded) {
        hd_mpi_errors_may_return = true;
        hd_crash_withdraw();
    }
    return result;
}

#define DEFINE_ERROR_RETURN(name)                                                              \
    HD_EXPORT error_return name;                                                               \
    int name(void *object, const char *function, int code)                                     \
    {                                                                                          \
        static error_return *_Atomic next;                                                     \
        return pass_on(&next, #name, (uintptr_t)__builtin_return_address(0), object, function, \
                       code);                                                                  \
    }
DEFINE_ERROR_RETURN(MPIR_Err_return_comm)
DEFINE_ERROR_RETURN(MPIR_Err_return_win)

static int on_set_handler(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    if (call->args.words[1] != hd_mpi.ERRORS_ARE_FATAL)
        hd_mpi_errors_may_return = true;
    return heddle_mpi_next(call);
}

static bool start(heddle_mpi_setup *setup)
{
    setup->wrappers[HEDDLE_MPI_Comm_set_errhandler] = on_set_handler;
    setup->wrappers[HEDDLE_MPI_Errhandler_set] = on_set_handler;
    setup->wrappers[HEDDLE_MPI_Win_set_errhandler] = on_set_handler;
    return true;
}

const hd_mpi_tool hd_tool_errors = {.name = "errors", .start = start};
