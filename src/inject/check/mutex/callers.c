/* Signal-safe. */
#include "inject/check/mutex/callers.h"

#include "built_with.h"
#include "inject/check/recall.h"
#include "inject/threads/registry.h"

#if HD_WITH_MPI
#include "inject/mpi/entry/place.h"
#endif

static bool is_in_mpi(const hd_thread *self)
{
#if HD_WITH_MPI
    if (hd_mpi_place_around(__builtin_frame_address(0)).level != HD_MPI_OUTSIDE)
        return true;
#endif
    return self->record->flags & HD_THREAD_MPI_HELPER;
}

HD_NOINLINE hd_node_id hd_lock_call_path(const hd_lock_call *call)
{
    static hd_recaller paths = {.none = HD_NODE_ROOT};
    hd_thread *self = hd_thread_self;
    if (!self || is_in_mpi(self) || hd_agent_of_address(call->caller))
        return HD_NODE_ROOT;
    return hd_recall(&paths, HD_CALLER(), call->caller);
}
