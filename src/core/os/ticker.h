/* Clocks that signal a thread as it uses processor time, and never while it sleeps. Signal-safe.
 *
 * The precise clock ticks at any rate, but only in user code. The coarse one is bound to the
 * kernel's tick, and also sees time in system calls, signalling as they return. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Few programs use it, and it is ignored by default: one left pending at an exec does no harm. */
#define HD_TICK_SIGNAL SIGURG

/* The kernel drops a signal that is sent to a thread whose tick of that number is pending. So once
 * the program wants SIGURG, ticks move to this. It too is ignored by default, and a terminal sends
 * it to a whole process, which has a queue of its own. */
#define HD_SPARE_TICK_SIGNAL SIGWINCH

/* The signal of clocks that are opened from now on. */
extern _Atomic int hd_tick_signal;

/* Each returns a handle for the calling thread's use, or a negative error number.
 * `tid` is any thread of this process. The precise clock is a descriptor. */
int hd_precise_clock_open(int tid, uint64_t period_ns);
void hd_precise_clock_set(int clock, uint64_t period_ns);
void hd_precise_clock_close(int clock);

/* Signals every so many page faults in user code. Close it as a precise clock. */
int hd_fault_clock_open(int tid, uint64_t faults);

int hd_coarse_clock_open(int tid, uint64_t period_ns);
void hd_coarse_clock_set(int clock, uint64_t period_ns);
void hd_coarse_clock_close(int clock);

/* Older kernels would raise the coarse clock's signal inside a system call, which can cut it short.
 * There the clock counts only the kernel's ticks in user code, and so signals only at those. */
bool hd_coarse_clock_sees_kernel(void);

typedef enum {
    HD_TICK_FOREIGN,
    HD_TICK_PRECISE,
    HD_TICK_COARSE
} hd_tick_source;
hd_tick_source hd_tick_source_of(const siginfo_t *info);
