/* What the handlers of fatal signals share: libheddle's, and that of the preloaded library.
 * Signal-safe. The caller names the sigaction or sigaltstack to use, since libheddle must go
 * through the preloaded library's wrappers as the program does, and that library must go past them.
 */
#pragma once

#include "core/os/peek.h"

#include <signal.h>

typedef int hd_sigaction_call(int signal, const struct sigaction *action, struct sigaction *old);
typedef int hd_sigaltstack_call(const stack_t *stack, stack_t *old);
typedef void hd_crash_handler(int signal, siginfo_t *info, void *ucontext);

/* Has `handler` run on the signal stack with `blocked` added to the mask. Unless `previous` is
 * NULL, it receives the action before, if that was another's. Returns what sigaction does. */
int hd_crash_handler_install(hd_sigaction_call *call, int signal, hd_crash_handler *handler,
                             const sigset_t *blocked, int flags, struct sigaction *previous);

/* Inside the handler: passes the signal on to the action that has taken the handler's place.
 * The signal strikes again as the handler returns, with the thread's state as it was, so the wait
 * status and the core dump are those of a process without the handler. */
void hd_crash_handler_pass_on(const siginfo_t *info, void *ucontext);

/* Is this fault an overflow of `stack`, which is that of the calling thread? */
bool hd_crash_is_overflow(const siginfo_t *info, const void *ucontext, hd_address_range stack);

/* Roomy, since the program's own SA_ONSTACK handlers run here too. Untouched pages cost nothing. */
#define HD_SIGNAL_STACK_BYTES (256 << 10)

/* Gives the calling thread this signal stack, unless it has one. Returns what sigaltstack does. */
int hd_signal_stack_offer(hd_sigaltstack_call *call, void *stack);

/* As the thread ends. False if the memory is still in use, since the thread ends in a handler. */
bool hd_signal_stack_withdraw(hd_sigaltstack_call *call, const void *stack);
