#include "inject/check/heap/callers.h"

#include "inject/check/heap/sites.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"
#include "inject/threads/registry.h"

/* The frames inside such a call are folded, and CUDA's static runtime has no module of its own. */
static bool is_inside_mpi_or_cuda(hd_node_id path)
{
    for (path &= ~HD_NODE_OTHER; path != HD_NODE_ROOT;) {
        const hd_node_record *node = hd_tree_node(hd_process_tree(), path);
        hd_frame_kind kind = hd_kind_of_frame(node->frame);
        if (kind == HD_FRAME_MPI || kind == HD_FRAME_GPU_CALL)
            return true;
        path = node->parent & ~HD_NODE_OTHER;
    }
    return false;
}

/* Is it MPI or a runtime that allocates, for its own use? */
static bool is_runtimes(const hd_thread *self, hd_node_id path, const hd_walk *walk)
{
    const unsigned runtimes = HD_CLASS_LOADER | HD_CLASS_FORTRAN | HD_CLASSES_OF_MPI |
                              HD_CLASS_THREADING | HD_CLASS_THREADING_SUPPORT |
                              HD_CLASS_GPU_DRIVER | HD_CLASS_GPU_RUNTIME;
    if (self->record->flags & HD_THREAD_MPI_HELPER || is_inside_mpi_or_cuda(path))
        return true;
    for (uint32_t inner = walk->depth; inner > 0; inner--) {
        const hd_stack_frame *frame = &walk->frames[inner - 1];
        if (!hd_frame_is_own(frame->frame) && !hd_frame_is_of(frame->frame, HD_CLASSES_STANDARD))
            return hd_frame_is_of(frame->frame, runtimes) ||
                   hd_agent_of_frame(frame->frame, frame->address);
    }
    return true;
}

static bool passes_mpi(const hd_walk *walk)
{
    for (uint32_t i = 0; i < walk->depth; i++) {
        if (hd_frame_is_of(walk->frames[i].frame, HD_CLASS_MPI))
            return true;
    }
    return false;
}

/* A path that a full table has cut shows no MPI call, and the program's blocks may share it. */
static uint32_t site_of(hd_thread *self, hd_node_id path, const hd_walk *walk)
{
    bool is_theirs = is_runtimes(self, path, walk);
    if (path & HD_NODE_OTHER && (is_theirs || passes_mpi(walk)))
        return HD_SITE_NO_PATH;
    return hd_site_of(path, is_theirs);
}

hd_recaller hd_callers = {.none = HD_SITE_NO_PATH, .value_of = site_of};
