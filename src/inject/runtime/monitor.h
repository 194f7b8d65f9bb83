/* The monitor: one thread, named "heddle", with descriptors of its own and all signals blocked.
 * It runs the services' hooks at intervals, and writes checkpoints. See monitor_thread.h for what
 * may run on it. Signal-safe on Linux. */
#pragma once

#include <stdbool.h>

/* Of the latest monitor, or 0 before the first has begun. */
extern _Atomic int hd_monitor_tid;

/* As measuring starts, while the process has one thread. */
void hd_monitor_start(void);

/* Before that: the run was asked for something that only the monitor does. It then never gives way
 * to the program's tasks, and never looks more seldom than at the start. */
void hd_monitor_insist(void);

/* For good. Returns once the kernel no longer counts the thread. */
void hd_monitor_stop(void);

/* Likewise, around a call that the monitor would upset. The next one is made by the last thread to
 * return from such a call, and so takes after it. */
void hd_monitor_step_aside(void);
void hd_monitor_come_back(void);
bool hd_monitor_has_stepped_aside(void); /* for the monitor as it ends */

/* The kernel has refused the program a task, for the `*tries`th time in a row, which starts as 0.
 * Ends some of heddle's tasks on this host, and says whether another try is worthwhile. */
bool hd_monitor_give_way(unsigned *tries);

/* On the monitor: has it end after this look. */
void hd_monitor_dismiss(void);

/* Is no monitor to come after this one? */
bool hd_monitor_is_dismissed(void);

/* Has it look for new threads now. */
void hd_monitor_wake(void);

/* On the monitor: keeps the next intervals short, since the latest look found something new. */
void hd_monitor_stay_keen(void);

/* In the child of a fork, which has no monitor. */
void hd_monitor_forget(void);
