/* A lock for a few instructions, between the threads of one process. Zeroes are a free lock.
 * A mutex would show up in heddle's own wrappers. A signal handler must not wait for a lock that
 * the interrupted code may hold, so handlers use only the functions that give up. */
#pragma once

#include <heddle/spinlock.h>

/* Waits in a way that suits a caller who has failed `tries` times. */
void hd_spin_back_off(unsigned tries);

void hd_spin_acquire_contended(heddle_spinlock *lock);

/* Gives up after `patience_ns` of sleep. Time for which the process is stopped does not count. */
bool hd_spin_acquire_within(heddle_spinlock *lock, uint64_t patience_ns);

static inline bool hd_spin_try(heddle_spinlock *lock)
{
    return !__atomic_exchange_n(&lock->word, 1, __ATOMIC_ACQUIRE);
}

static inline void hd_spin_acquire(heddle_spinlock *lock)
{
    if (!hd_spin_try(lock))
        hd_spin_acquire_contended(lock);
}

static inline void hd_spin_release(heddle_spinlock *lock)
{
    __atomic_store_n(&lock->word, 0, __ATOMIC_RELEASE);
}
