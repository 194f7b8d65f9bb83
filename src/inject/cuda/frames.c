/* Signal-safe. */
#include "inject/cuda/frames.h"

#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "inject/cuda/calls.h"
#include "inject/runtime/process.h"
#include "inject/threads/registry.h"

static _Thread_local bool own_path_is_in_mpi;

static bool is_driver(const char *name)
{
    return hd_library_is(name, "libcuda") || hd_library_is(name, "libcupti");
}

bool hd_cuda_is_driver_code(uintptr_t address)
{
    const hd_module *module = hd_module_find(address);
    return module && is_driver(hd_file_name(module->path));
}

bool hd_cuda_driver_is_on_stack(hd_thread *self)
{
    for (hd_node_id path = hd_path_here(self) & ~HD_NODE_OTHER; path != HD_NODE_ROOT;) {
        const hd_node_record *node = hd_tree_node(hd_process_tree(), path);
        const hd_module *module = hd_module_by_id(hd_frame_module(node->frame));
        if (module && is_driver(hd_file_name(module->path)))
            return true;
        path = node->parent & ~HD_NODE_OTHER;
    }
    return false;
}

hd_node_id hd_cuda_path_here(bool *is_in_mpi)
{
    own_path_is_in_mpi = false;
    hd_node_id path = hd_path_here(hd_thread_self);
    *is_in_mpi = own_path_is_in_mpi;
    return path;
}

static bool is_in_cuda_library(hd_frame frame)
{
    const hd_module *module = hd_module_by_id(hd_frame_module(frame));
    const char *name = module ? hd_file_name(module->path) : "";
    return is_driver(name) || hd_library_is(name, "libcudart");
}

/* The index of the call's outermost frame. The static runtime lies in the program's own file, so
 * only the anchor tells where it begins. */
static uint32_t find_call(const hd_sample *sample, uintptr_t anchor)
{
    uint32_t first = sample->depth;
    while (first > 0 && sample->frames[first - 1].cfa <= anchor)
        first--;
    first -= first > 0;
    while (first > 0 && is_in_cuda_library(sample->frames[first - 1].frame))
        first--;
    return first;
}

void hd_cuda_shape(hd_sample *sample)
{
    if (sample->state == HD_STATE_MPI) {
        if (sample->cause == HD_SAMPLE_CALL)
            own_path_is_in_mpi = true;
        return;
    }
    hd_cuda_caller *caller = hd_cuda_caller_of(sample->thread);
    const hd_cuda_function *function = caller ? caller->function : NULL;
    if (!function || sample->depth == 0)
        return;
    uint32_t first = find_call(sample, caller->anchor), end = sample->depth;
    end -= end > first + 1 && hd_frame_module(sample->frames[end - 1].frame) == HD_MODULE_MARKER;
    uintptr_t cfa = sample->frames[first].cfa;
    *hd_sample_splice(sample, first, end - first, 1) = (hd_stack_frame){
        .cfa = cfa, .frame = hd_process_named_frame(HD_MODULE_NAMED, function->name)};
    /* The driver spins as it waits, which is no work of the program's. */
    if (function->roles & HD_CUDA_WAITS)
        sample->state = HD_STATE_BLOCKED;
}
