/* Signal-safe. */
#include "inject/io/call_paths.h"

#include "core/unwind/modules.h"
#include "core/unwind/rule.h"
#include "inject/python/interpreter.h"
#include "inject/python/naming.h"
#include "inject/runtime/process.h"
#include "inject/sample/path.h"

/* A walk runs on the stack that the wrapper was called on, which must have this much room. */
#define WALK_STACK_BYTES (8 << 10)
#define WAYS 4

hd_frame hd_file_call_frame(const char *name)
{
    return hd_process_named_frame(HD_FRAME_FILE_CALL, name);
}

/* False if any return address is not where its rule puts it, as in a signal's frame. */
static bool note_returns(hd_call_path *known, const hd_walk *walk, uint32_t wrapper, uintptr_t end)
{
    for (uint32_t i = wrapper; i > 0; i--) {
        uintptr_t slot = walk->frames[i].cfa - hd_rule_return_depth(walk->frames[i].rule);
        /* The upper bits of a return address may hold its signature. */
        if (known->depth == HD_RETURNS_CHECKED || slot < known->frame || slot >= end ||
            slot % sizeof slot ||
            (uint32_t)(*(const uintptr_t *)slot - walk->frames[i - 1].address) != 1)
            return false;
        known->returns[known->depth++] =
            (hd_return_slot){(const uintptr_t *)slot, *(const uintptr_t *)slot};
    }
    return true;
}

/* MPI has called the program back if the program's outermost module appears again below it. */
static bool works_for_mpi(const hd_walk *walk, uint32_t wrapper)
{
    uint32_t caller = HD_MODULE_LIMIT;
    bool is_inside = false;
    for (uint32_t i = 0; i < wrapper; i++) {
        hd_frame frame = walk->frames[i].frame;
        if (hd_frame_is_of(frame, HD_CLASSES_OF_MPI))
            is_inside = true;
        else if (is_inside)
            is_inside = hd_frame_module(frame) != caller;
        else if (hd_frame_is_of(frame, HD_CLASS_USER) && caller == HD_MODULE_LIMIT)
            caller = hd_frame_module(frame);
    }
    return is_inside;
}

static hd_caller caller_in(const hd_thread *self, const hd_walk *walk, uint32_t wrapper)
{
    if (works_for_mpi(walk, wrapper) || self->record->flags & HD_THREAD_MPI_HELPER)
        return HD_CALLER_MPI;
    return wrapper > 0 && hd_frame_is_own(walk->frames[wrapper - 1].frame) ? HD_CALLER_HEDDLE
                                                                           : HD_CALLER_PROGRAM;
}

static HD_NOINLINE bool learn_stack(hd_call_path *known, hd_thread *self)
{
    hd_walk walk;
    if (!hd_thread_walk(self, HD_WALK_DEPTH_MAX, &walk))
        return false;
    uint32_t wrapper = walk.depth;
    while (wrapper > 0 && walk.frames[wrapper - 1].cfa <= known->frame)
        wrapper--;
    wrapper -= wrapper > 0;
    known->depth = 0;
    known->is_unsteady = !note_returns(known, &walk, wrapper, self->stack.high);
    while (known->depth % HD_RETURNS_AT_ONCE)
        known->returns[known->depth++] = known->returns[0];
    known->python_digest = 0;
    for (uint32_t i = 0; i < wrapper; i++) {
        known->is_unsteady |= hd_frame_is_of(walk.frames[i].frame, HD_CLASS_THREADING);
        known->python_digest |= hd_python_owns_code(walk.frames[i].address);
    }
    known->caller = caller_in(self, &walk, wrapper);
    hd_thread_return_tracer(self);
    return true;
}

static hd_frame_kind kind_of_node(hd_node_id node)
{
    return node & HD_NODE_OTHER ? HD_FRAME_MARKER
                                : hd_kind_of_frame(hd_tree_node(hd_process_tree(), node)->frame);
}

static HD_NOINLINE void learn_path(hd_call_path *known, hd_thread *self)
{
    hd_node_id path = hd_path_here(self);
    if (kind_of_node(path) == HD_FRAME_MPI)
        known->caller = HD_CALLER_MPI;
    else
        path = hd_tree_child(hd_process_tree(), path, hd_file_call_frame(known->name));
    if (path == known->path)
        return;
    known->is_unsteady |= known->uses > 0;
    known->path = path;
    known->last = (struct hd_path_notes){0};
}

static HD_NOINLINE hd_call_path *learn(hd_call_path *known, hd_thread *self, uintptr_t frame,
                                       const char *name, uint64_t shape)
{
    known->name = NULL;
    known->frame = frame;
    if (!learn_stack(known, self))
        return NULL;
    known->name = name;
    known->shape = shape;
    known->uses = 0;
    known->path = HD_NODE_ROOT;
    learn_path(known, self);
    if (known->python_digest && !known->is_unsteady)
        known->python_digest = hd_python_digest(self) | 1;
    return known;
}

hd_call_path *hd_call_path_find(hd_call_paths *known, hd_thread *self, uintptr_t frame,
                                const char *name)
{
    if (HD_UNLIKELY(frame < self->stack.low + WALK_STACK_BYTES || frame >= self->stack.high))
        return NULL;
    uint64_t shape = hd_call_path_shape(self);
    uint64_t digest = 0;
    uint32_t first = (uint32_t)(frame ^ (uintptr_t)name) * 0x9e3779b1U >> 24;
    for (uint32_t way = 0; way < WAYS; way++) {
        hd_call_path *each = &known->paths[(first + way) % HD_CALL_PATHS];
        if (each->frame != frame || each->name != name || each->shape != shape ||
            !hd_call_path_holds(each))
            continue;
        /* A whole native stack that is known shows that the interpreter is making a call. */
        if (each->python_digest && !each->is_unsteady) {
            digest = digest ? digest : hd_python_digest(self) | 1;
            if (digest != each->python_digest)
                continue;
        }
        bool needs_walk = hd_call_path_needs_walk(each);
        each->uses++;
        if (needs_walk)
            learn_path(each, self);
        return known->latest = each;
    }
    uint32_t way = 0;
    while (way < WAYS && known->paths[(first + way) % HD_CALL_PATHS].name)
        way++;
    if (way == WAYS)
        way = known->next_victim++ % WAYS;
    return known->latest =
               learn(&known->paths[(first + way) % HD_CALL_PATHS], self, frame, name, shape);
}
