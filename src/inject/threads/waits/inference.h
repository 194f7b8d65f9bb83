/* Recognises the waits that pass through no wrapper and no runtime: loops that spin or yield, bare
 * futexes, and the locks inside libc. Signal-safe. docs/internals/blame.md lists the evidence. */
#pragma once

#include "inject/sample/path.h"
#include "inject/threads/waits/spin.h"

/* What the sampler keeps for each thread, under the thread's lock. */
typedef struct {
    uint32_t ticks, close_looks_left;
    uintptr_t spun_at; /* by the last tick, or 0 */
    uintptr_t known_pause;
    hd_spin proved; /* last */
    bool zero_flag; /* as that loop turned */
    uint32_t trust; /* for how many more ticks in it */
    uintptr_t judged_loop;
    bool judged_loop_takes_lock;
} hd_inference;

typedef enum {
    HD_INFERRED_NOTHING,
    HD_INFERRED_WAIT, /* for whatever another thread does */
    HD_INFERRED_LOCK,
} hd_inferred_kind;

typedef struct {
    hd_inferred_kind kind;
    const char *function; /* to show in place of libc's frames, or NULL */
    bool yields;
    bool may_sleep;   /* for a lock */
    hd_polled polled; /* empty if it is not known what the thread waits for */
} hd_inferred;

/* At the start of a process. `generic_call` is the address of libc's syscall(). */
void hd_inference_start(uintptr_t generic_call);

/* For a sample that is charged, and that nothing else explains. */
hd_inferred hd_infer_wait(const hd_sample *sample, hd_inference *own);
