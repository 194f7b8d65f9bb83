/* Signal-safe. */
#include "inject/cuda/frames.h"

#include "inject/runtime/process.h"
#include "inject/threads/registry.h"

bool hd_cuda_is_driver_code(uintptr_t address)
{
    const hd_module *module = hd_module_find(address);
    return module && module->code_class == HD_CLASS_GPU_DRIVER;
}

bool hd_cuda_driver_is_on_stack(hd_thread *self)
{
    for (hd_node_id path = hd_path_here(self) & ~HD_NODE_OTHER; path != HD_NODE_ROOT;) {
        const hd_node_record *node = hd_tree_node(hd_process_tree(), path);
        if (hd_frame_is_of(node->frame, HD_CLASS_GPU_DRIVER))
            return true;
        path = node->parent & ~HD_NODE_OTHER;
    }
    return false;
}

/* The index of the call's outermost frame. The static runtime lies in the program's own file, so
 * only the anchor tells where it begins. */
static uint32_t find_call(const hd_sample *sample, uintptr_t anchor)
{
    uint32_t first = sample->depth;
    while (first > 0 && sample->frames[first - 1].cfa <= anchor)
        first--;
    first -= first > 0;
    while (first > 0 && hd_frame_is_of(sample->frames[first - 1].frame,
                                       HD_CLASS_GPU_DRIVER | HD_CLASS_GPU_RUNTIME))
        first--;
    return first;
}

void hd_cuda_fold_call(hd_sample *sample, const hd_cuda_function *function, uintptr_t anchor)
{
    uint32_t first = find_call(sample, anchor), end = sample->depth;
    end -= end > first + 1 && hd_kind_of_frame(sample->frames[end - 1].frame) == HD_FRAME_MARKER;
    uintptr_t cfa = sample->frames[first].cfa;
    *hd_sample_splice(sample, first, end - first, 1) = (hd_stack_frame){
        .cfa = cfa, .frame = hd_process_named_frame(HD_FRAME_GPU_CALL, function->name)};
    /* The driver spins as it waits, which is no work of the program's. */
    if (function->roles & HD_CUDA_WAITS)
        sample->state = HD_STATE_BLOCKED;
}
