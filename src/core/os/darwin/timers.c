/* No sleep is taken to be endless on macOS, so no timer matters. */
#include "core/os/timers.h"

hd_timers hd_os_pending_timers(__attribute__((unused)) uint64_t horizon_seconds)
{
    return (hd_timers){0};
}

hd_os_handler hd_os_signal_handler(__attribute__((unused)) int signal)
{
    return SIG_DFL;
}

hd_awaited hd_os_awaited_in(__attribute__((unused)) int tid,
                            __attribute__((unused)) const hd_sleep *sleep)
{
    return (hd_awaited){0};
}
