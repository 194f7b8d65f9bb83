/* Has the kernel copy a running thread's registers and stack at ticks of its processor time. The
 * thread is neither stopped nor signalled, and the event ends with heddle. */
#pragma once

#include "host/attach/read/capture.h"

typedef struct hd_perf_ring hd_perf_ring;

/* NULL where that is not allowed. */
hd_perf_ring *hd_perf_ring_open(pid_t thread, uint64_t period_ns);
void hd_perf_ring_close(hd_perf_ring *ring);

/* If not, the ticks that fall in the kernel are dropped. */
bool hd_perf_ring_sees_kernel(const hd_perf_ring *ring);

typedef struct {
    bool in_kernel;
    uint64_t lost; /* ticks before it that found the ring full */
} hd_perf_tick;

/* Fills the capture with the oldest tick. False if there is none. */
bool hd_perf_ring_take(hd_perf_ring *ring, hd_capture *capture, hd_perf_tick *tick);
