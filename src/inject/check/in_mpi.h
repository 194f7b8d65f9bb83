/* Tells the calls that MPI makes from the program's, for checks that also build without MPI.
 * Signal-safe. */
#pragma once

#include "built_with.h"
#include "inject/runtime/thread.h"

#if HD_WITH_MPI
#include "inject/mpi/entry/place.h"
#endif

/* Is the calling thread inside an MPI call, or one of the threads that MPI or a driver started? */
static inline bool hd_is_in_mpi(const hd_thread *self)
{
#if HD_WITH_MPI
    if (hd_mpi_place_around(__builtin_frame_address(0)).level != HD_MPI_OUTSIDE)
        return true;
#endif
    return self->record->flags & HD_THREAD_MPI_HELPER;
}
