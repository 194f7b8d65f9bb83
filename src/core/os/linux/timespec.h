/* The kernel's ways to write a time and to name a thread's clock. */
#pragma once

#include "core/base/attributes.h"

#include <stdint.h>
#include <time.h>

static inline struct timespec hd_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / HD_SECOND), (long)(nanoseconds % HD_SECOND)};
}

/* The first two count the kernel's ticks that found the thread running, or running in user code. */
typedef enum {
    HD_TICKED_TIME,
    HD_TICKED_USER_TIME,
    HD_SCHEDULER_TIME
} hd_thread_time;

/* As pthread_getcpuclockid makes it. */
static inline clockid_t hd_thread_clock(int tid, hd_thread_time time)
{
    const unsigned per_thread = 4;
    return (clockid_t)(~(unsigned)tid << 3 | per_thread | time);
}
