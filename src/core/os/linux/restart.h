/* After a stop, the kernel resumes a wait with a timeout by making the thread call restart_syscall.
 * A handler that runs just before that call spoils it: on its return the kernel forgets the wait,
 * and the call gives EINTR. Signal-safe. */
#pragma once

#include <stdbool.h>

/* If the handler of `signal` came at that moment, this spends the rest of the wait, which the
 * program's signals end as they would have. It must be the handler's first and last act. */
bool hd_context_resume_wait(int signal, void *ucontext);

/* The processor's parts of that. The second moves the context past its system call. */
bool hd_context_precedes_restart(const void *ucontext);
void hd_context_skip_syscall(void *ucontext, long result);
