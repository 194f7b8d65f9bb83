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
 * See also arguments.h, and what the tools share in inject/mpi/state. */
#pragma once

#include "core/base/attributes.h"
#include "core/format/mpi_table.h"
#include "core/format/profile.h"
#include "core/os/spin_lock.h"
#include "inject/sample/path.h"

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

/* Is this process a fork of the one whose tools started? It has another segment, and no part in
 * MPI. */
bool hd_mpi_is_forked(void);
extern const void *hd_mpi_segment;

/* HD_NOTICE with a format, and for any process. */
void hd_mpi_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* heddle_mpi_next() as a tail call: the tool above puts its own place back. */
static inline int hd_mpi_jump_to_next(heddle_mpi_call *call)
{
    const heddle_mpi_link *link = call->next++;
    return link->wrapper(call, link->state);
}

/* Guards state that threads share. It costs nothing unless hd_mpi_concurrent. Hold it briefly, and
 * never across a call of MPI. */
static inline void hd_mpi_acquire(heddle_spinlock *lock)
{
    if (hd_mpi_concurrent)
        hd_spin_acquire(lock);
}

static inline void hd_mpi_release(heddle_spinlock *lock)
{
    hd_spin_release(lock);
}
