/* What the runtime needs of the system's C library. Each system's folder has its own. */
#pragma once

#include "inject/fault/crash.h"
#include "inject/runtime/thread.h"

#include <pthread.h>
#include <sys/types.h>

/* The executable, not argv[0] or a script: an interpreter is what runs. */
const char *hd_program_path(void);

/* Each on that thread. */
hd_stack_bounds hd_main_stack_bounds(void);
hd_stack_bounds hd_created_stack_bounds(const hd_thread *self);

/* False if threads cannot be followed to their ends. */
bool hd_system_prepare_first_thread(void);

/* On the thread that creates it. `attributes` may be NULL. */
void hd_system_prepare_thread(hd_thread *child, const pthread_attr_t *attributes);

/* On the thread itself. Sees to it that hd_end_thread runs however the thread ends: by returning,
 * pthread_exit or cancellation. */
void hd_system_begin_thread(hd_thread *self);

/* After a join: returns once the kernel's count of threads can no longer upset the program. */
void hd_system_await_thread(int tid);

/* Calls `libc_fork` so that it takes no lock that it would not take bare. */
pid_t hd_system_fork(pid_t (*libc_fork)(void));

/* Signal-safe. */
void hd_system_before_exec(void);
void hd_system_after_failed_exec(void);

/* Once. Looks up what a dying process cannot. */
void hd_system_prepare_for_crashes(hd_crash_settings *settings);

/* On the first thread; see core/os/exiting.h. */
void hd_system_hold_lifeline(pthread_mutex_t *lifeline);
void hd_system_release_lifeline(pthread_mutex_t *lifeline);
