/* Signal-safe. */
#include "core/os/timers.h"
#include "inject/interpose/signals.h"

#include <stddef.h>

const struct sigaction *hd_claimed_actions[NSIG];

hd_signal_handler hd_signal_handler_of(int signal)
{
    const struct sigaction *claimed = signal < NSIG ? hd_claimed_actions[signal] : NULL;
    return claimed ? claimed->sa_handler : hd_os_signal_handler(signal);
}
