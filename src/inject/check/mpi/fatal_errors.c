#include "inject/check/mpi/fatal_errors.h"

#include "inject/check/mpi/mismatch.h"
#include "inject/check/mpi/phases.h"
#include "inject/fault/crash.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/mpi/entry/adapter.h"
#include "inject/mpi/entry/arguments.h"
#include "inject/mpi/tools/errors.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/process.h"

#include <stdlib.h>

#define ERROR_TEXT_MAX 1024

typedef void comm_handler(void *comm, int *code, ...);
typedef int error_return(void *comm, const char *function, int code);

static const heddle_mpi_call *const mpi = &hd_mpi_direct;
static heddle_mpi_handle stand_in;
static heddle_mpi_handle fatal_comm; /* a communicator that keeps MPI_ERRORS_ARE_FATAL */
static _Thread_local hd_error_watch watch;
static int fatal_code;

/* Unless one of the check's own rules has explained it. */
static void record_error(int code)
{
    char text[ERROR_TEXT_MAX] = "";
    int length;
    if (watch.name && hd_mismatches != watch.mismatches_before)
        return;
    heddle_MPI_Error_string(mpi, hd_mpi_error_class(code), text, &length);
    HD_MISMATCH("mpi-error", "%s failed: %s.", watch.name ? watch.name : "A call of MPI", text);
}

/* From 4.1 on, MPICH's routine blames MPI_COMM_SELF, and so exits this process alone. */
static void end_other_ranks(void)
{
    heddle_MPI_Abort(mpi, hd_mpi.COMM_WORLD, fatal_code);
}

static uintptr_t function_named(const char *name)
{
    return watch.name ? (uintptr_t)hd_definition_for(name, watch.site, NULL) : 0;
}

/* The MPIs' own routines are preferred, as MPI_Comm_call_errhandler puts its own name in the
 * message, and in MPICH 4 ends only this process, which leaves those on other hosts waiting. */
static void end_job(heddle_mpi_handle comm, int code)
{
    comm_handler *of_open_mpi =
        (comm_handler *)function_named("ompi_mpi_errors_are_fatal_comm_handler");
    error_return *of_mpich = (error_return *)function_named("MPIR_Err_return_comm");
    record_error(code);
    hd_phase_excuse_finalize();
    if (hd_process_is_measured())
        hd_checkpointer_save();
    if (of_open_mpi)
        of_open_mpi(&comm, &code, watch.name, NULL);
    const heddle_mpi_handle asked[] = {comm, hd_mpi.COMM_WORLD, hd_mpi.COMM_SELF};
    for (size_t i = 0; i < HD_COUNT(asked); i++)
        heddle_MPI_Comm_set_errhandler(mpi, asked[i], hd_mpi.ERRORS_ARE_FATAL);
    fatal_code = code;
    if (of_mpich && hd_mpi.identity.version[0] * 100 + hd_mpi.identity.version[1] >= 401)
        atexit(end_other_ranks);
    if (of_mpich) {
        hd_crash_before_mpi_error();
        of_mpich(NULL, watch.name, code);
    }
    heddle_MPI_Comm_call_errhandler(mpi, comm, code);
}

static void on_error(void *comm, int *code, ...)
{
    heddle_mpi_handle handle = comm ? heddle_mpi_handle_at(&hd_mpi, comm, 0) : hd_mpi.COMM_WORLD;
    if (!watch.can_wait || watch.code)
        end_job(handle, *code);
    watch.comm = handle;
    watch.code = *code;
}

bool hd_fatal_error_is_pending(void)
{
    return watch.code;
}

hd_error_watch hd_errors_watch(const heddle_mpi_call *call)
{
    hd_error_watch outer = watch;
    watch = (hd_error_watch){.name = call->description->name,
                             .site = call->site,
                             .mismatches_before = hd_mismatches,
                             .can_wait = call->description->kind <= HEDDLE_MPI_KIND_COLLECTIVE};
    return outer;
}

/* Other errors, such as a missing file, are no fault of the program's. */
static bool blames_arguments(int error_class)
{
    bool of_handle = error_class == hd_mpi.ERR_TYPE || error_class == hd_mpi.ERR_COMM ||
                     error_class == hd_mpi.ERR_OP;
    return (of_handle && !hd_check_on(HD_CHECK_HANDLE)) || error_class == hd_mpi.ERR_BUFFER ||
           error_class == hd_mpi.ERR_COUNT || error_class == hd_mpi.ERR_TAG ||
           error_class == hd_mpi.ERR_RANK || error_class == hd_mpi.ERR_ROOT ||
           error_class == hd_mpi.ERR_ARG || error_class == hd_mpi.ERR_TRUNCATE;
}

void hd_errors_judge(int error, hd_error_watch outer)
{
    if (watch.code)
        end_job(watch.comm, watch.code);
    else if (error && hd_mpi_running && blames_arguments(hd_mpi_error_class(error)))
        record_error(error);
    watch = outer;
}

static void stand_in_on(heddle_mpi_handle comm)
{
    heddle_mpi_handle present = 0;
    heddle_MPI_Comm_get_errhandler(mpi, comm, &present);
    if (present == hd_mpi.ERRORS_ARE_FATAL)
        heddle_MPI_Comm_set_errhandler(mpi, comm, stand_in);
    heddle_MPI_Errhandler_free(mpi, &present);
}

void hd_fatal_errors_start(void)
{
    if (heddle_MPI_Comm_dup(mpi, hd_mpi.COMM_SELF, &fatal_comm) ||
        heddle_MPI_Comm_set_errhandler(mpi, fatal_comm, hd_mpi.ERRORS_ARE_FATAL) ||
        heddle_MPI_Comm_create_errhandler(mpi, (heddle_mpi_callback)on_error, &stand_in))
        return;
    hd_mpi_errors_may_return = true;
    stand_in_on(hd_mpi.COMM_WORLD);
    stand_in_on(hd_mpi.COMM_SELF);
}

void hd_fatal_errors_stop(void)
{
    if (!stand_in)
        return;
    heddle_MPI_Errhandler_free(mpi, &stand_in);
    heddle_MPI_Comm_free(mpi, &fatal_comm);
    stand_in = 0;
}

int hd_follow_errhandler(heddle_mpi_call *call)
{
    uintptr_t *handler = &call->args.words[1], given = *handler;
    bool sets = hd_mpi_parameter(call->description, 1)->shape == HEDDLE_MPI_VALUE;
    if (sets && stand_in && given == hd_mpi.ERRORS_ARE_FATAL)
        *handler = stand_in;
    int error = heddle_mpi_next(call);
    *handler = given;
    /* Through MPI, which counts the references to each handler. */
    if (!sets && !error && stand_in && hd_mpi_handle_at(call, 1, 0) == stand_in) {
        heddle_MPI_Errhandler_free(mpi, (void *)given);
        heddle_MPI_Comm_get_errhandler(mpi, fatal_comm, (void *)given);
    }
    return error;
}
