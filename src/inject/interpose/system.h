/* What the runtime needs of the system's C library. Each system's folder has its own. */
#pragma once

#include "inject/runtime/thread.h"

#include <pthread.h>

/* The executable, not argv[0] or a script: an interpreter is what runs. */
const char *hd_program_path(void);

/* Each on that thread. */
hd_stack_bounds hd_main_stack_bounds(void);
hd_stack_bounds hd_created_stack_bounds(const hd_thread *self);

/* `end` is to run on each thread that has begun, however the thread ends: by returning,
 * pthread_exit or cancellation. False if threads cannot be followed to their ends. */
bool hd_system_prepare_first_thread(void (*end)(void *unused));

/* On the thread that creates it. `attributes` may be NULL. */
void hd_system_prepare_thread(hd_thread *child, const pthread_attr_t *attributes);

/* On the thread itself. */
void hd_system_begin_thread(hd_thread *self);
