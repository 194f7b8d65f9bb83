/* Samples a running thread from its own signal handler, or as it leaves a call. Signal-safe. */
#pragma once

#include "inject/runtime/thread.h"

#include <signal.h>
#include <stdbool.h>

/* The handler of ticks. False for a signal that is not heddle's. */
bool hd_sampler_on_tick(int signal, siginfo_t *info, void *context);

/* The rest are for wrappers, on the thread itself. */

/* Some calls take long but run too little for a tick, or sleep too briefly to be seen. Their time
 * would go to the code that follows.
 *
 * The first function is for a call that took `call_ns` and whose samples are not counted. The
 * second is for one whose samples lack `lacking_ns`. */
#define HD_LONG_CALL_NS HD_MILLISECOND
void hd_sampler_leave_call(uint64_t call_ns);
void hd_sampler_complete_call(uint64_t lacking_ns);

/* The thread gave its processor away for `yielded_ns`, in the function at `callee`. */
void hd_sampler_leave_yield(uintptr_t callee, uint64_t yielded_ns);

/* Where this is true, a call that may enter the kernel is put between the next two functions.
 * The ticks that were dropped between them are then known to belong to that call. */
static inline bool hd_sampler_misses_kernel(void)
{
    const hd_thread *self = hd_thread_self;
    return HD_UNLIKELY(self && atomic_load_explicit(&self->misses_kernel, memory_order_relaxed));
}

void hd_sampler_enter_kernel(void);
void hd_sampler_leave_kernel(uintptr_t callee);
