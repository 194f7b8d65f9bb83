#include "inject/check/cuda/callers.h"

#include "core/unwind/modules.h"
#include "inject/check/in_mpi.h"
#include "inject/runtime/process.h"

/* Regions may lie between the function and the code that called it. */
static const hd_module *calling_module(hd_node_id path)
{
    for (path &= ~HD_NODE_OTHER; path != HD_NODE_ROOT;) {
        const hd_node_record *node = hd_tree_node(hd_process_tree(), path);
        const hd_module *module = hd_module_by_id(hd_frame_module(node->frame));
        if (module)
            return module;
        path = node->parent & ~HD_NODE_OTHER;
    }
    return NULL;
}

hd_cuda_author hd_cuda_author_of(hd_node_id path)
{
    if (hd_is_in_mpi(hd_thread_self))
        return HD_CUDA_BY_HELPER;
    const hd_module *module = calling_module(path);
    unsigned libraries = HD_CLASS_GPU_LIBRARY | HD_CLASS_THREADING | HD_CLASSES_OF_MPI;
    return module && module->code_class & libraries ? HD_CUDA_BY_LIBRARY : HD_CUDA_BY_PROGRAM;
}
