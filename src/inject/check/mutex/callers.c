/* Signal-safe. */
#include "inject/check/mutex/callers.h"

#include "inject/check/in_mpi.h"
#include "inject/check/recall.h"
#include "inject/threads/registry.h"

HD_NOINLINE hd_node_id hd_lock_call_path(const hd_lock_call *call)
{
    static hd_recaller paths = {.none = HD_NODE_ROOT};
    hd_thread *self = hd_thread_self;
    if (!self || hd_is_in_mpi(self) || hd_agent_of_address(call->caller))
        return HD_NODE_ROOT;
    return hd_recall(&paths, HD_CALLER(), call->caller);
}
