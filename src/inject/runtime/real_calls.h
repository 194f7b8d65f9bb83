/* libc's own functions for threads and signal masks, past heddle's wrappers. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* At start-up, so that no later call enters the loader. */
void hd_real_calls_find(void);

int hd_real_pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                           void *(*routine)(void *), void *argument);
int hd_real_pthread_sigmask(int how, const sigset_t *set, sigset_t *old);

/* These change the real mask, not the program's view of it. */
sigset_t hd_signals_block_all(void);
void hd_signals_restore(const sigset_t *mask);
