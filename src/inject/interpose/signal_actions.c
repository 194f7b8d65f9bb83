/* Signal-safe. */
#include "core/os/crash_handler.h"
#include "core/os/timers.h"
#include "inject/interpose/signals.h"
#include "inject/runtime/thread.h"

#include <stddef.h>

const struct sigaction *hd_claimed_actions[NSIG];

hd_signal_handler hd_signal_handler_of(int signal)
{
    const struct sigaction *claimed = signal < NSIG ? hd_claimed_actions[signal] : NULL;
    return claimed ? claimed->sa_handler : hd_os_signal_handler(signal);
}

bool hd_signal_is_overflow(const siginfo_t *info, const void *context)
{
    const hd_thread *self = hd_thread_self;
    return self && hd_crash_is_overflow(info, context,
                                        (hd_address_range){self->stack.low, self->stack.high});
}
