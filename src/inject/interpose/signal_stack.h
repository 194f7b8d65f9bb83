/* Each measured thread gets a signal stack, so that a tick needs no room on a nearly full stack.
 * The program does not see it, and a signal stack of its own takes its place. */
#pragma once

#include "inject/runtime/thread.h"

#include <signal.h>

/* Both on the thread itself. */
void hd_signal_stack_enter(hd_thread *self);
void hd_signal_stack_leave(hd_thread *self);

/* Does what sigaltstack would do without heddle's stack. */
int hd_signal_stack_exchange(const stack_t *stack, stack_t *old);

/* Has the program given the calling thread a signal stack? Signal-safe. */
bool hd_signal_stack_is_programs(void);
