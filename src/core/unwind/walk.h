/* The state of a walk, shared by the files that make up the walker. Signal-safe. */
#pragma once

#include "core/os/registers.h"
#include "core/unwind/frames.h"
#include "core/unwind/rule_cache.h"

typedef enum {
    HD_WALK_GOES_ON,
    HD_WALK_AT_ROOT,
    HD_WALK_AT_LIMIT,
    HD_WALK_LOST,
    HD_WALK_NEEDS_FP,   /* the next frame can be left only by a frame pointer that is unknown */
    HD_WALK_NEEDS_LINK, /* the first frame's return address is in a register that is unknown */
} hd_walk_status;

/* How far a walk has come. Restoring a copy takes it back there. */
typedef struct {
    uint32_t count;    /* of frames found; the next one is that of `address` */
    uint32_t unproven; /* the frames up to this count cannot be rechecked by a later walk */
    uint32_t jumps;    /* steps that did not lead up the stack */
    bool guessed;
    uintptr_t address, sp, fp; /* fp is 0 if unknown */

    /* Quick steps keep only the above. These are as they were after `registers_count` frames. */
    uint32_t registers_count;
    hd_registers registers;
} hd_walk_position;

/* The frames lie just below the walker. A result starts at their low end. A walk in progress puts
 * frames at the high end, downwards, so that they too are outermost first. */
struct hd_walker {
    hd_stack_frame *frames;
    uint32_t capacity; /* the deepest walk that it can hold */
    uint32_t depth;    /* of the previous result */
    uint32_t reusable; /* how many of its leading frames could be rechecked, and still may match */
    uint32_t reused;
    uint32_t stride; /* of its frames to pass before the next try to join it */
    uint32_t limit;
    uint64_t generation;
    bool refreshed;
    hd_rule_cache cache;
    hd_stack stack;
    hd_stack_bounds bounds;
    hd_walk_position at, mark;
    hd_registers caller;
    hd_cfi cfi;
};

/* The frame that was found after `count` others. */
static inline hd_stack_frame *hd_walk_frame(hd_walker *walker, uint32_t count)
{
    return (hd_stack_frame *)walker - 1 - count;
}

/* walker.c: steps on from walker->at for as long as it can. */
hd_walk_status hd_walk_advance(hd_walker *walker);

/* step.c */
hd_rule hd_walk_rule(hd_walker *walker, uintptr_t address, uintptr_t pc);
void hd_walk_update_registers(hd_walker *walker);
hd_walk_status hd_walk_step(hd_walker *walker, hd_rule rule);
/* Ends the walk with the next frame. */
hd_walk_status hd_walk_end(hd_walker *walker, hd_rule rule, hd_walk_status status);

/* calls.c */
typedef enum {
    HD_CALL_IMPOSSIBLE,
    HD_CALL_POSSIBLE,
    HD_CALL_CERTAIN
} hd_call_match;
hd_code_target hd_walk_call_before(uintptr_t return_address);
/* Can the call before `return_address` have led to the function that holds `address`? */
hd_call_match hd_walk_match_call(hd_walker *walker, uintptr_t return_address, uintptr_t address);
#define HD_WALK_CALLEES_MAX 12
/* Functions to which the call before `return_address` leads, by tail calls too. Gives their count.
 */
unsigned hd_walk_callees(hd_walker *walker, uintptr_t return_address,
                         uintptr_t callees[HD_WALK_CALLEES_MAX]);

/* recover.c and recover_link.c: each goes on with a walk that has stopped, and returns how it ended
 * then. */
hd_walk_status hd_walk_recover_fp(hd_walker *walker);
hd_walk_status hd_walk_recover_link(hd_walker *walker);
hd_walk_status hd_walk_retry_by_code(hd_walker *walker, const hd_registers *registers);

/* The code of the function that holds `address`, or an empty range. Reading it takes a hold. */
hd_address_range hd_walk_function(hd_walker *walker, const hd_loaded_image *image,
                                  uintptr_t address);
hd_frame_size hd_walk_frame_size(hd_walker *walker, uintptr_t address, uintptr_t pc);
/* Did each call that the walk has found beyond walker->mark lead to the function below it? */
bool hd_walk_calls_agree(hd_walker *walker);

/* The part of the thread's own stack that is in use at `sp`; empty if that lies elsewhere. */
static inline hd_address_range hd_walk_home(hd_stack_bounds bounds, uintptr_t sp)
{
    if (sp < bounds.low || sp >= bounds.high)
        return (hd_address_range){0};
    return (hd_address_range){sp & -HD_PEEK_PAGE, bounds.high};
}

static inline void hd_walk_begin(hd_walk_position *at, const hd_registers *registers)
{
    at->count = at->unproven = at->jumps = at->registers_count = 0;
    at->guessed = false;
    at->address = hd_registers_pc(registers);
    at->sp = hd_registers_sp(registers);
    at->fp = 0;
    hd_registers_get(registers, HD_REGISTER_FP, &at->fp);
    at->registers = *registers;
}
