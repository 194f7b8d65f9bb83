/* A thread's counters signal it after each so many events, and the sample claims those. The monitor
 * holds the descriptors, and its readings make the sums exact. Signal-safe. */
#pragma once

#include "inject/runtime/thread.h"

typedef struct hd_thread_counter hd_thread_counter;

/* The counter that has raised a signal with this descriptor, or NULL. */
hd_thread_counter *hd_counter_signalled(hd_thread *self, int descriptor);

/* With the thread's lock held, and its tracer made. */
void hd_counter_sample(hd_thread *self, hd_thread_counter *counter, const void *context);
