/* A thread's ring of its latest MPI calls, which a crash report shows. */
#pragma once

#include "core/format/crash.h"
#include "inject/mpi/entry/tool.h"

extern const hd_mpi_tool hd_tool_recent;

/* `line` is that of a Python site, or 0. */
static HD_ALWAYS_INLINE void hd_mpi_remember(hd_recent_record *ring, heddle_mpi_function function,
                                             uintptr_t site, int peer, int tag, hd_frame line)
{
    hd_recent_call *latest = &ring->calls[ring->latest % HD_RECENT_CALLS];
    if (latest->site == site && latest->function == function && latest->peer == peer &&
        latest->tag == tag)
        latest->repeats += latest->repeats < UINT32_MAX;
    else
        ring->calls[++ring->latest % HD_RECENT_CALLS] =
            (hd_recent_call){site, peer, tag, function, 1, line};
}
