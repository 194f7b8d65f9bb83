/* The life of a measured thread, from the call that creates it to its end. */
#pragma once

#include "inject/runtime/thread.h"

#include <pthread.h>

/* Measures the calling thread as the first of its process. */
bool hd_adopt_first_thread(hd_stack_bounds stack);

/* On the creating thread: the first before the real call, and the second if that fails.
 * NULL if the new thread is not to be measured. */
hd_thread *hd_prepare_thread(uintptr_t routine, void *argument, const pthread_attr_t *attributes);
void hd_abandon_thread(hd_thread *child);

/* On the thread itself. Returns its argument. */
hd_thread *hd_begin_created_thread(hd_thread *self);
