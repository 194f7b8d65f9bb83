/* Gives a system call the outcome that it would have had without a tick. Signal-safe.
 *
 * A tick that falls due as a thread goes to sleep is delivered when something else wakes it, and
 * before any signal that was sent to the whole process. The kernel ends the call as that first
 * handler asks. */
#pragma once

#include "core/os/linux/call_filter.h"

#include <stdbool.h>

/* After a stop, the kernel resumes a wait with a timeout by making the thread call restart_syscall.
 * A handler that runs just before that call spoils it: on its return the kernel forgets the wait,
 * and the call gives EINTR.
 *
 * If the handler of `signal` came at that moment, this spends the rest of the wait, which the
 * program's signals end as they would have. It must be the handler's first and last act. */
bool hd_context_resume_wait(int signal, void *ucontext);

/* If the handler of `signal` came in the place of a pending one of the program's, this lets that
 * one end the call: with EINTR though it was set to restart, or under the call's own mask. */
bool hd_context_yield_to_pending(int signal, void *ucontext);

/* A hardware counter interrupts a little late, and so may find the thread just inside a call. If
 * the handler of `signal` alone has ended a wait that never restarts, this makes it again. */
bool hd_context_undo_interruption(int signal, void *ucontext);

/* The processor's parts of those. The call is what the registers would ask for. */
hd_system_call hd_context_call(const void *ucontext);
bool hd_context_precedes_syscall(const void *ucontext);
void hd_context_skip_syscall(void *ucontext, long result);

/* Has a call of this number just given EINTR? False where it could not be made again. */
bool hd_context_was_interrupted_in(const void *ucontext, long number);
void hd_context_repeat_syscall(void *ucontext, long number);
