/* Walks captured stacks with libdw. */
#pragma once

#include "host/attach/read/capture.h"

typedef struct hd_unwinder hd_unwinder;

typedef struct {
    uint64_t pc;
    bool is_return; /* `pc` is after a call, and not where the thread was interrupted */
    uint64_t sp;    /* 0 if it is not known */
} hd_walked_frame;

hd_unwinder *hd_unwinder_new(hd_target *target);
void hd_unwinder_free(hd_unwinder *unwinder);

/* Sets `frames` (hd_walked_frame), innermost first. True if the thread's first frame was reached.
 */
bool hd_unwinder_walk(hd_unwinder *unwinder, const hd_capture *capture, GArray *frames);

/* Did the latest walk need more of the stack than its capture held? */
bool hd_unwinder_has_left_copy(const hd_unwinder *unwinder);

/* An address inside the frame's current instruction. */
static inline uint64_t hd_walked_address(const hd_walked_frame *frame)
{
    return frame->pc - frame->is_return;
}

/* The caller's stack pointer. The outermost frame has no caller, and gets its own. */
static inline uint64_t hd_walked_cfa(const GArray *frames, guint index)
{
    return g_array_index(frames, hd_walked_frame, MIN(index + 1, frames->len - 1)).sp;
}
