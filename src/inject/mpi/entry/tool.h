/* What a built-in MPI tool needs. Read heddle/mpi_tool.h first: built-in tools are written like any
 * other, with its arguments, roles, constants (`hd_mpi.COMM_WORLD`) and statuses.
 *
 * A file tool_<name>.c anywhere below src/inject defines `const hd_mpi_tool hd_tool_<name>`.
 *
 * - Wrappers run on the calling thread, never in a signal handler of heddle's. The program's
 *   callbacks may call MPI, so a wrapper can be entered again inside heddle_mpi_next().
 * - Each call of the program arrives once, as its C function, whatever its language. `call->site`
 *   is the return address in the program; hd_mpi_site_frame() makes it a frame.
 *   hd_path_here() gives the whole path, ending in the call's name, as samples inside it do.
 * - To call MPI unseen by any tool: heddle_MPI_Type_get_name(&hd_mpi_direct, ...). Never call the
 *   exported names. A wrong handle there would raise the program's error handler, so ask about a
 *   handle only after the program's call has succeeded with it, and only while hd_mpi_running.
 * - Work before a send and after a receive adds to the latency; the other two sides are hidden.
 *
 * See also comms.h (membership), completion.h (which requests ended), volume.h (bytes), decode.h
 * (arguments as text) and map.h (facts by handle). */
#pragma once

#include "core/base/attributes.h"
#include "core/format/mpi_table.h"
#include "core/format/profile.h"

typedef struct {
    const char *name;
    /* Before the first MPI call, so before MPI_Init. Returns false to stay off the stack. */
    bool (*start)(heddle_mpi_setup *setup);
    /* It finds faults in arguments, so no PMPI tool that may change them is hoisted above it. */
    bool judges;
} hd_mpi_tool;

extern heddle_mpi_library hd_mpi;
extern const heddle_mpi_call hd_mpi_direct;

/* Between MPI_Init or a session's start, and the end of the last of them. */
extern bool hd_mpi_running;
/* Several threads may be in MPI at once. */
extern bool hd_mpi_concurrent;

/* A tool may set this to hear of Fortran calls while MPI is not running, over which the binding may
 * end the job before it reaches the stack. */
extern void (*hd_mpi_untimely_binding)(heddle_mpi_function function);

/* The call instruction at `site`; during that call, the jump that stood for it if it was a tail
 * call. Takes tens of nanoseconds, so cache it by `site` and function.
 * Needs hd_process_is_measured(), which a non-NULL hd_thread_self implies. */
hd_frame hd_mpi_site_frame(uintptr_t site);

/* HD_NOTICE with a format, and for any process. */
void hd_mpi_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* An int or MPI_Count argument in a role, or element `index` if that is an array. */
static inline int64_t hd_mpi_count_arg(const heddle_mpi_call *call, heddle_mpi_role role,
                                       size_t index)
{
    const heddle_mpi_parameter *parameter =
        hd_mpi_parameter(call->description, call->description->at[role]);
    uintptr_t word = heddle_mpi_arg(call, role);
    if (parameter->shape == HEDDLE_MPI_VALUE)
        return parameter->type == HEDDLE_MPI_TYPE_INT ? (int)word : (int64_t)word;
    return parameter->type == HEDDLE_MPI_TYPE_INT ? ((const int *)word)[index]
                                                  : ((const int64_t *)word)[index];
}

/* The handle that the call wrote, or reads, through the pointer in a role such as REQUEST. */
static inline heddle_mpi_handle hd_mpi_pointed_handle(const heddle_mpi_call *call,
                                                      heddle_mpi_role role)
{
    return heddle_mpi_handle_at(&hd_mpi, (const void *)heddle_mpi_arg(call, role), 0);
}

/* For a call with one status: makes it fill `spare` if the program ignores the status.
 * Returns the status that the call will fill, which is NULL only if the call is invalid. */
static inline const void *hd_mpi_want_status(heddle_mpi_call *call, heddle_mpi_status *spare)
{
    uintptr_t *status = &call->args.words[call->description->at[HEDDLE_MPI_ARG_STATUS]];
    if (*status == (uintptr_t)hd_mpi.STATUS_IGNORE) {
        *spare = (heddle_mpi_status){{0}};
        *status = (uintptr_t)spare;
    }
    return (const void *)*status;
}

/* Undoes that after heddle_mpi_next(), as `spare` is about to go out of scope. */
static inline void hd_mpi_return_status(heddle_mpi_call *call, const heddle_mpi_status *spare)
{
    uintptr_t *status = &call->args.words[call->description->at[HEDDLE_MPI_ARG_STATUS]];
    if (*status == (uintptr_t)spare)
        *status = (uintptr_t)hd_mpi.STATUS_IGNORE;
}

/* Guards state that threads share. It costs nothing unless hd_mpi_concurrent. Hold it briefly, and
 * never across a call of MPI. */
typedef struct {
    atomic_bool held;
} hd_mpi_lock;

void hd_mpi_lock_contended(hd_mpi_lock *lock);

static inline void hd_mpi_acquire(hd_mpi_lock *lock)
{
    if (hd_mpi_concurrent && atomic_exchange_explicit(&lock->held, true, memory_order_acquire))
        hd_mpi_lock_contended(lock);
}

static inline void hd_mpi_release(hd_mpi_lock *lock)
{
    atomic_store_explicit(&lock->held, false, memory_order_release);
}
