/* Signal-safe. */
#include "inject/sample/path.h"

#include "core/base/attributes.h"
#include "core/memory/arena.h"
#include "core/os/memory.h"
#include "core/unwind/modules.h"
#include "inject/runtime/process.h"

#include <string.h>

#define FIRST_CAPACITY 512

/* One depth of the last path: a stack that starts the same way needs no look-up in the tree. */
typedef struct {
    hd_frame frame;
    hd_node_id parent, node;
} step;

struct hd_tracer {
    hd_walker *walker;
    uint32_t capacity;
    hd_stack_frame *frames; /* the start of one mapping, with the steps after it */
    step *physical, *logical;
    /* How many leading entries of each of the three stand for the walker's latest frames, so that
     * the work on a deep stack follows what has changed in it. */
    uint32_t frames_current, physical_current, logical_current;
    void *scratch;
    size_t scratch_size;
};

static uint32_t own_module;

void hd_paths_start(void)
{
    const hd_module *module = hd_module_find((uintptr_t)hd_paths_start);
    own_module = module ? module->id : UINT32_MAX;
}

bool hd_frame_is_own(hd_frame frame)
{
    return hd_frame_module(frame) == own_module;
}

hd_node_id hd_path_marker(hd_node_id parent, hd_marker marker)
{
    return hd_tree_child(hd_process_tree(), parent, hd_marker_frame(marker));
}

hd_stack_frame *hd_sample_splice(hd_sample *sample, uint32_t index, uint32_t removed,
                                 uint32_t added)
{
    if (sample->depth - removed + added > sample->capacity)
        return NULL;
    hd_stack_frame *first = sample->frames + index;
    memmove(first + added, first + removed, (sample->depth - index - removed) * sizeof *first);
    sample->depth += added - removed;
    if (added || removed)
        sample->untouched = HD_MIN(sample->untouched, index);
    return first;
}

hd_tracer *hd_tracer_get(hd_tracer **tracer)
{
    if (!*tracer)
        *tracer = hd_arena_allocate(sizeof **tracer);
    if (*tracer && !(*tracer)->walker)
        (*tracer)->walker = hd_walker_create();
    return *tracer && (*tracer)->walker ? *tracer : NULL;
}

hd_tracer *hd_thread_borrow_tracer(hd_thread *self)
{
    if (self->call_tracer_lent)
        return NULL;
    self->call_tracer_lent = true;
    hd_tracer *tracer = hd_tracer_get(&self->call_tracer);
    self->call_tracer_lent = tracer != NULL;
    return tracer;
}

void hd_thread_return_tracer(hd_thread *self)
{
    self->call_tracer_lent = false;
}

static void keep_current(hd_tracer *tracer, uint32_t count)
{
    tracer->frames_current = HD_MIN(tracer->frames_current, count);
    tracer->physical_current = HD_MIN(tracer->physical_current, count);
    tracer->logical_current = HD_MIN(tracer->logical_current, count);
}

hd_walker *hd_tracer_walker(hd_tracer *tracer)
{
    keep_current(tracer, 0);
    return tracer->walker;
}

static bool reserve(hd_tracer *tracer, uint32_t depth)
{
    const size_t bytes_each = sizeof(hd_stack_frame) + 2 * sizeof(step);
    if (depth <= tracer->capacity)
        return true;
    uint32_t capacity = HD_MAX(FIRST_CAPACITY, depth + depth / 2);
    hd_stack_frame *frames = hd_os_map(capacity * bytes_each);
    if (!frames)
        return false;
    if (tracer->frames) {
        memcpy(frames, tracer->frames, tracer->capacity * sizeof *frames);
        hd_os_unmap(tracer->frames, tracer->capacity * bytes_each);
    }
    keep_current(tracer, 0);
    tracer->capacity = capacity;
    tracer->frames = frames;
    tracer->physical = (step *)(frames + capacity);
    tracer->logical = tracer->physical + capacity;
    return true;
}

bool hd_sample_reserve(hd_sample *sample, uint32_t depth)
{
    if (!reserve(sample->tracer, depth + HD_SAMPLE_SPARE_FRAMES))
        return false;
    sample->frames = sample->tracer->frames;
    sample->capacity = sample->tracer->capacity;
    return true;
}

void *hd_sample_scratch(hd_sample *sample, size_t size)
{
    hd_tracer *tracer = sample->tracer;
    if (size <= tracer->scratch_size)
        return tracer->scratch;
    if (tracer->scratch)
        hd_os_unmap(tracer->scratch, tracer->scratch_size);
    tracer->scratch = hd_os_map(2 * size);
    tracer->scratch_size = tracer->scratch ? 2 * size : 0;
    return tracer->scratch;
}

/* The first `current` steps are known to be for these frames, though perhaps from another root. */
static hd_node_id follow(step *steps, uint32_t current, hd_node_id node,
                         const hd_stack_frame *frames, uint32_t depth)
{
    uint32_t i = current > 0 && steps[0].parent == node ? current : 0;
    for (node = i > 0 ? steps[i - 1].node : node; i < depth; i++) {
        hd_frame frame = frames[i].frame;
        if (steps[i].frame != frame || steps[i].parent != node) {
            hd_process_describe_module(frame);
            steps[i] = (step){frame, node, hd_tree_child(hd_process_tree(), node, frame)};
        }
        node = steps[i].node;
    }
    return node;
}

static bool ends_in_own_code(const hd_walk *walk)
{
    return walk->depth > 0 && hd_frame_is_own(walk->frames[walk->depth - 1].frame);
}

/* Time spent in heddle's wrappers shows as "[heddle]", not as the program's own. */
static bool shows_own_code(const hd_sample *sample)
{
    return sample->cause == HD_SAMPLE_RUNNING || sample->cause == HD_SAMPLE_BLOCKED;
}

void hd_sample_restore(hd_sample *sample)
{
    const hd_walk *walk = &sample->walk;
    uint32_t depth = sample->untouched;
    for (; depth < walk->depth && !hd_frame_is_own(walk->frames[depth].frame); depth++)
        sample->frames[depth] = walk->frames[depth];
    sample->untouched = depth;
    for (uint32_t i = depth; i < walk->depth; i++) {
        sample->frames[depth] = walk->frames[i];
        depth += !hd_frame_is_own(walk->frames[i].frame);
    }
    if (sample->unwalked.frame)
        sample->frames[depth++] = sample->unwalked;
    else if (shows_own_code(sample) && ends_in_own_code(walk))
        sample->frames[depth++].frame = hd_marker_frame(HD_MARKER_OWN);
    sample->depth = depth;
}

static bool ends_in_own_marker(const hd_sample *sample)
{
    return shows_own_code(sample) && sample->depth > 0 &&
           sample->frames[sample->depth - 1].frame == hd_marker_frame(HD_MARKER_OWN);
}

/* Gives the sample the logical frames of its walk. False when out of memory. */
static bool shape(hd_tracer *tracer, hd_sample *sample)
{
    keep_current(tracer, sample->walk.unchanged);
    sample->tracer = tracer;
    if (!hd_sample_reserve(sample, sample->walk.depth))
        return false;
    sample->untouched = tracer->frames_current;
    hd_sample_restore(sample);
    HD_SERVICES_CALL(shape, sample);
    tracer->frames_current = sample->untouched;
    return true;
}

/* Walks again from the caller that a service finds, and returns the frame that this leaves out. The
 * service is believed only if unwind data leads from there to the thread's first frame. */
static hd_stack_frame walk_from_caller(hd_tracer *tracer, hd_thread *thread,
                                       const hd_registers *registers, hd_walk *walk)
{
    hd_stack_frame innermost = walk->frames[walk->depth - 1];
    for (const hd_service *const *service = hd_services; *service; service++) {
        if (!(*service)->find_caller)
            continue;
        hd_registers caller = *registers;
        if (!(*service)->find_caller(thread, innermost.frame, &caller))
            continue;
        *walk = hd_walker_walk(hd_tracer_walker(tracer), &caller, thread->stack);
        innermost.cfa = hd_registers_sp(&caller);
        if (walk->complete)
            return innermost;
        *walk = hd_walker_walk(tracer->walker, registers, thread->stack);
    }
    return (hd_stack_frame){0};
}

hd_place hd_tracer_locate(hd_tracer *tracer, hd_thread *thread, const hd_registers *registers,
                          hd_sample_cause cause, bool *complete)
{
    hd_walk walk = hd_walker_walk(tracer->walker, registers, thread->stack);
    hd_stack_frame unwalked = {0};
    if (!walk.complete && walk.depth > 0 && cause == HD_SAMPLE_RUNNING)
        unwalked = walk_from_caller(tracer, thread, registers, &walk);
    hd_state state = cause == HD_SAMPLE_BLOCKED ? HD_STATE_BLOCKED : HD_STATE_WORK;
    *complete = walk.complete;
    hd_node_id root =
        walk.rooted ? HD_NODE_ROOT : hd_path_marker(HD_NODE_ROOT, HD_MARKER_INCOMPLETE);
    hd_sample sample = {.thread = thread,
                        .cause = cause,
                        .registers = registers,
                        .walk = walk,
                        .unwalked = unwalked,
                        .state = state,
                        .root = root};
    if (!shape(tracer, &sample))
        return (hd_place){HD_NODE_OTHER, HD_NODE_OTHER, state};
    *complete &= !sample.is_torn;
    if (sample.state == HD_STATE_WORK && ends_in_own_code(&walk) && ends_in_own_marker(&sample))
        sample.state = HD_STATE_OVERHEAD;

    uint32_t of_walk = HD_MIN(sample.untouched, sample.depth);
    hd_node_id path = follow(tracer->logical, HD_MIN(tracer->logical_current, of_walk), sample.root,
                             sample.frames, sample.depth);
    tracer->logical_current = of_walk;
    if (cause == HD_SAMPLE_CALL)
        return (hd_place){path, path, sample.state};
    hd_node_id physical =
        follow(tracer->physical, tracer->physical_current, root, walk.frames, walk.depth);
    tracer->physical_current = walk.depth;
    if (unwalked.frame)
        physical = hd_tree_child(hd_process_tree(), physical, unwalked.frame);
    return (hd_place){path, physical, sample.state};
}

bool hd_tracer_shape_own(hd_tracer *tracer, hd_thread *self, const hd_registers *registers,
                         uint32_t limit, uint64_t *origin, hd_sample *sample)
{
    hd_walk walk = hd_walker_walk_innermost(tracer->walker, registers, self->stack, limit);
    *sample = (hd_sample){.thread = self,
                          .cause = HD_SAMPLE_CALL,
                          .registers = registers,
                          .walk = walk,
                          .origin = origin};
    return shape(tracer, sample);
}

hd_node_id hd_path_here(hd_thread *self)
{
    hd_tracer *tracer = hd_thread_borrow_tracer(self);
    if (!tracer)
        return HD_NODE_ROOT;
    hd_registers registers;
    hd_registers_here(&registers);
    bool complete;
    hd_node_id path = hd_tracer_locate(tracer, self, &registers, HD_SAMPLE_CALL, &complete).path;
    hd_thread_return_tracer(self);
    return path;
}
