/* The thread on which the monitor runs. On Linux, libc does not know of it, and so keeps its quick
 * ways for a program of one thread. What runs there may use heddle's thread-locals and errno, but
 * nothing of libc that has a lock or a state. One caller at a time starts and joins it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Once, as the library loads. The rest is signal-safe on Linux. */
void hd_monitor_thread_prepare(void);

/* At start-up: code that is not heddle's will run there, so it is to be one of libc's threads. */
void hd_monitor_thread_show(void);

/* The caller blocks all signals. Sets `*tid` before the thread runs. If `is_modest`, it fails with
 * -EAGAIN already near the user's limit on tasks, and the caller must be the process's only thread.
 * Returns 0 or a negative error number. */
int hd_monitor_thread_start(void (*run)(void), _Atomic int32_t *tid, bool is_modest);

/* Returns once the kernel no longer counts the thread. */
void hd_monitor_thread_join(void);
