/* A thread's Python frames, and their places among its native ones.
 * Signal-safe, given a signal-safe reader. The thread may have been stopped at any instruction, so
 * nothing that is read is trusted. */
#pragma once

#include "core/python/code.h"
#include "core/unwind/frames.h"

/* The time of a sample grows with the depth, so a deeper stack is not read. */
#define HD_PYTHON_DEPTH_MAX 8192

/* Visits the thread states of all interpreters, the newest first. Start with zeroes. */
typedef struct {
    uint64_t interpreter, state;
    uint32_t count;
} hd_python_threads;
bool hd_python_next_thread(hd_python_reader *reader, hd_python_threads *threads);

/* Goes through a thread's frames from the innermost. */
typedef struct {
    hd_python_code code; /* of the latest frame */
    uint64_t anchor;     /* after HD_PYTHON_ENTRY */
    uint64_t frame;
    uint64_t c_frame, outer_c_frame, outer_frame;
    uint32_t steps;
} hd_python_cursor;

typedef enum {
    HD_PYTHON_FRAME,
    /* The frames since the last entry run in the native frame that holds the address `anchor`. */
    HD_PYTHON_ENTRY,
    HD_PYTHON_END,
    HD_PYTHON_TORN /* by a half-made frame, by a change under the reader, or too deep */
} hd_python_step;

hd_python_cursor hd_python_cursor_at(hd_python_reader *reader, uint64_t state);
hd_python_step hd_python_next(hd_python_reader *reader, hd_python_cursor *cursor);

/* The first step of a state that is no entry. */
hd_python_step hd_python_first_step(hd_python_reader *reader, uint64_t state);

/* Whether any Python function is under way in that thread state. */
static inline bool hd_python_thread_runs(hd_python_reader *reader, uint64_t state)
{
    return hd_python_first_step(reader, state) != HD_PYTHON_END;
}

typedef struct {
    hd_python_code code;
    /* An address in the native frame that runs it. Once it is placed: that frame's CFA, or
     * HD_PYTHON_OUTSIDE if the native walk ended too soon. */
    uint64_t anchor;
} hd_python_frame;
#define HD_PYTHON_OUTSIDE UINT64_MAX

/* Appends a thread state's frames, innermost first. `*count` may pass `capacity`, and then says how
 * much room is needed. False if the stack is torn. */
bool hd_python_read_stack(hd_python_reader *reader, uint64_t state, hd_python_frame *frames,
                          uint32_t capacity, uint32_t *count);

/* Finds the native frame of each. `sp` is that of the walk's innermost frame. False if they do not
 * fit the walk. */
bool hd_python_place(const hd_python *python, const hd_walk *walk, uint64_t sp,
                     hd_python_frame *frames, uint32_t count);

static inline bool hd_python_owns(const hd_python *python, uint64_t address)
{
    return hd_address_range_holds(python->code, address, 1);
}
