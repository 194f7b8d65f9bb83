/* The monitor: one thread, named "heddle", with descriptors of its own and all signals blocked.
 * It runs the services' hooks at intervals, and writes checkpoints. */
#pragma once

#include <stdbool.h>

/* Of the latest monitor, or 0 before the first has begun. */
extern _Atomic int hd_monitor_tid;

void hd_monitor_start(void);

/* Returns once the kernel no longer counts the thread. False if it was not running. */
bool hd_monitor_stop(void);

bool hd_monitor_is_running(void);

/* Has it look for new threads now. Signal-safe. */
void hd_monitor_wake(void);

/* On the monitor: keeps the next intervals short, since the latest look found something new. */
void hd_monitor_stay_keen(void);

/* In the child of a fork, which has no monitor. */
void hd_monitor_forget(void);
