/* The timers of this process that could end a wait which has no limit of its own. Signal-safe.
 * They open descriptors for a moment. A set of signals has bit N - 1 for signal N. */
#pragma once

#include "core/os/exiting.h"

/* Those that are armed, and run while the process sleeps. */
typedef struct {
    uint64_t signals;
    uint64_t soon_signals; /* of those that are due within the horizon */
    bool calls_function;   /* one of those has SIGEV_THREAD */
} hd_timers;

hd_timers hd_os_pending_timers(uint64_t horizon_seconds);

/* What the kernel does with a signal: a function, SIG_DFL or SIG_IGN. */
typedef void (*hd_os_handler)(int signal);
hd_os_handler hd_os_signal_handler(int signal);

typedef struct {
    bool watches_timer; /* one of its descriptors is an armed timer */
    uint64_t taken;     /* the signals that it waits to take, whatever their actions are */
    uint64_t admitted;  /* in a wait for any signal: those that are not blocked */
} hd_awaited;

hd_awaited hd_os_awaited_in(int tid, const hd_sleep *sleep);
