/* From a stack to its physical and logical call paths. Signal-safe. */
#pragma once

#include "inject/runtime/service.h"

typedef enum {
    HD_SAMPLE_RUNNING, /* taken in a signal handler on the thread itself */
    HD_SAMPLE_BLOCKED, /* taken by the monitor while the thread sleeps */
    HD_SAMPLE_LEAVING, /* taken by the thread as a wrapped call ends, for time spent inside that */
    HD_SAMPLE_CALL,    /* the thread asked for its own path; nothing is charged */
} hd_sample_cause;

/* What the services' `shape` hooks edit. */
struct hd_sample {
    hd_thread *thread; /* not always the calling thread, so hooks must not use thread-locals */
    hd_sample_cause cause;
    const hd_registers *registers; /* from which the walk started */
    hd_walk walk;
    hd_stack_frame unwalked; /* if not zero, the innermost frame: the walk starts at its caller */
    hd_state state;
    bool is_torn; /* an interpreter's frames could not be read, so the stack counts as incomplete */
    hd_tracer *tracer;
    /* The logical path is `root`, then `frames`, outermost first. They start as the walk's, less
     * heddle's own. Their `cfa` falls inwards on any one stack. */
    hd_node_id root;
    hd_stack_frame *frames;
    uint32_t depth, capacity;
    uint32_t untouched; /* leading frames that are still the walk's; edit only through a splice */
    /* If not NULL, the agents leave here the origin that the path starts with, not in `root`. */
    uint64_t *origin;
};

/* Undoes all edits of the frames. */
void hd_sample_restore(hd_sample *sample);

/* Replaces `removed` frames from `index` on with `added` ones, and returns the first of those for
 * the caller to fill in. NULL, with nothing changed, past HD_SAMPLE_SPARE_FRAMES additions. */
#define HD_SAMPLE_SPARE_FRAMES 256
hd_stack_frame *hd_sample_splice(hd_sample *sample, uint32_t index, uint32_t removed,
                                 uint32_t added);

/* For a service that makes the path much deeper. It may move `frames`. False when out of memory. */
bool hd_sample_reserve(hd_sample *sample, uint32_t depth);

/* Memory for a hook's own use, until its next call. NULL when out of memory. */
void *hd_sample_scratch(hd_sample *sample, size_t size);

/* Is this frame in heddle's own library? */
bool hd_frame_is_own(hd_frame frame);

/* The logical path of the calling thread, which must be `self`. It costs a walk of the stack.
 * HD_NODE_ROOT when called from a signal handler that interrupted the same call. */
hd_node_id hd_path_here(hd_thread *self);

/* The path of one marker, such as "[not sampled]", below `parent`. */
hd_node_id hd_path_marker(hd_node_id parent, hd_marker marker);

/* Returns `*tracer`, which it creates on first use. NULL when out of memory. */
hd_tracer *hd_tracer_get(hd_tracer **tracer);
hd_walker *hd_tracer_walker(hd_tracer *tracer);

/* The tracer for walks that the thread makes outside the sampler, or NULL if it is in use. */
hd_tracer *hd_thread_borrow_tracer(hd_thread *self);
void hd_thread_return_tracer(hd_thread *self);

/* Borrows that tracer, unless it fails, to walk the innermost `limit` frames of the calling thread.
 * The walk lasts until the tracer is returned. Inlined, so that it adds no frame. */
static inline __attribute__((always_inline)) bool hd_thread_walk(hd_thread *self, uint32_t limit,
                                                                 hd_walk *walk)
{
    hd_tracer *tracer = self ? hd_thread_borrow_tracer(self) : NULL;
    if (!tracer)
        return false;
    hd_registers registers;
    hd_registers_here(&registers);
    *walk = hd_walker_walk_innermost(hd_tracer_walker(tracer), &registers, self->stack, limit);
    return true;
}

/* Walks a stack of `thread`, lets the services shape it, and adds its paths to the tree. */
hd_place hd_tracer_locate(hd_tracer *tracer, hd_thread *thread, const hd_registers *registers,
                          hd_sample_cause cause, bool *complete);

/* Walks the innermost `limit` frames of the calling thread and lets the services shape them, but
 * adds nothing to the tree. `origin` goes into the sample. False when out of memory. */
bool hd_tracer_shape_own(hd_tracer *tracer, hd_thread *self, const hd_registers *registers,
                         uint32_t limit, uint64_t *origin, hd_sample *sample);

void hd_paths_start(void);
