/* The call path of a wrapper, in a few nanoseconds. Signal-safe.
 *
 * A walk takes longer than a short system call may be delayed. So a path is remembered with the
 * places of its return addresses on the stack, and holds for as long as they are all the same. */
#pragma once

#include "core/unwind/module_table.h"
#include "inject/annotations/regions.h"
#include "inject/io/files.h"
#include "inject/runtime/thread.h"

#define HD_RETURNS_CHECKED 56
#define HD_RETURNS_AT_ONCE 4
#define HD_CALL_PATHS 32
/* An agent of the user's may reshape a path for reasons that the stack does not show. So a walk
 * confirms the path at each power of two of its uses up to this, and then at each multiple. */
#define HD_CONFIRMED_EVERY 1024

typedef struct {
    const uintptr_t *slot;
    uintptr_t value;
} hd_return_slot;

typedef enum {
    HD_CALLER_PROGRAM,
    HD_CALLER_MPI,
    HD_CALLER_HEDDLE /* or a function that heddle has called, which ends in a jump to the wrapper */
} hd_caller;

typedef struct {
    uintptr_t frame;  /* an address in the wrapper's frame */
    const char *name; /* of the wrapped function */
    uint64_t shape;   /* a digest of what else the path depends on */
    hd_node_id path;
    hd_caller caller;
    uint32_t uses;
    bool is_unsteady; /* the same stack may have another path the next time */
    /* One native stack of an interpreter serves many lines. 0 for a stack of no interpreter. */
    uint64_t python_digest;
    /* For the user, and zeroed whenever the path has changed. */
    struct hd_path_notes {
        hd_io_tally_record *tally; /* of the last call */
        uint32_t quick_calls;      /* in a row */
        uint64_t quick_cycles;     /* of those of them that were timed */
        uint32_t timed_calls, usual_cycles;
    } last;
    uint32_t depth;
    hd_return_slot returns[HD_RETURNS_CHECKED]; /* padded to a multiple of HD_RETURNS_AT_ONCE */
} hd_call_path;

typedef struct {
    hd_call_path *latest;
    uint32_t next_victim;
    hd_call_path paths[HD_CALL_PATHS];
} hd_call_paths;

/* For the wrapper of `name` on the calling thread, whose frame holds the address `frame`. The path
 * ends in that name, or in the MPI call that it serves. NULL if the stack cannot be walked now. */
hd_call_path *hd_call_path_find(hd_call_paths *known, hd_thread *self, uintptr_t frame,
                                const char *name);

static inline uint64_t hd_call_path_shape(hd_thread *self)
{
    return atomic_load_explicit(&hd_modules_generation, memory_order_relaxed) ^
           hd_regions_digest(self);
}

static inline bool hd_call_path_holds(const hd_call_path *known)
{
    uintptr_t differences = 0;
    for (const hd_return_slot *at = known->returns; at < known->returns + known->depth;
         at += HD_RETURNS_AT_ONCE)
        differences |= (*at[0].slot ^ at[0].value) | (*at[1].slot ^ at[1].value) |
                       (*at[2].slot ^ at[2].value) | (*at[3].slot ^ at[3].value);
    return differences == 0;
}

static inline bool hd_call_path_needs_walk(const hd_call_path *known)
{
    return known->is_unsteady || !(known->uses & (known->uses + 1) & (HD_CONFIRMED_EVERY - 1));
}

/* The same as hd_call_path_find, and quicker in a loop that makes one call. */
static inline hd_call_path *hd_call_path_of(hd_call_paths *known, hd_thread *self, uintptr_t frame,
                                            const char *name)
{
    hd_call_path *latest = known->latest;
    if (HD_UNLIKELY(!latest || latest->frame != frame || latest->name != name ||
                    hd_call_path_needs_walk(latest) || !hd_call_path_holds(latest) ||
                    latest->shape != hd_call_path_shape(self) || latest->python_digest))
        return hd_call_path_find(known, self, frame, name);
    latest->uses++;
    return latest;
}

/* The frame that stands for a wrapped function and all that it calls. */
hd_frame hd_file_call_frame(const char *name);
