/* What a walk of a stack is given, and what it finds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Of a deeper stack the innermost frames are kept, and the walk is incomplete. */
#define HD_WALK_DEPTH_MAX 131072

typedef struct {
    uintptr_t address; /* inside the instruction meant: for a caller, the return address less 1 */
    uintptr_t cfa;     /* the caller's stack pointer before it made the call */
    uint64_t frame;    /* the same address as an hd_frame: module id and offset */
    uint64_t rule;     /* the walker's own note of how it stepped out of this frame */
} hd_stack_frame;

typedef struct {
    const hd_stack_frame *frames; /* outermost first; valid until the walker's next walk */
    uint32_t depth;
    uint32_t unchanged; /* this many leading frames equal those of the walker's previous walk */
    bool complete;      /* no step was a guess, and the last is the thread's first frame */
    bool rooted;        /* the thread's first frame was reached, if only by frame pointers */
} hd_walk;

/* Memory known to be readable, from the stack pointer up, when the stack pointer lies within it.
 * Other stacks (coroutines, signal stacks) are read too, with a check for each page; under a
 * system call filter, only for a thread that stands still. */
typedef struct {
    uintptr_t low, high;
} hd_stack_bounds;

typedef struct hd_walker hd_walker;
