/* The functions of libc behind the wrappers of this folder. Usable before heddle has started. */
#pragma once

#include "core/base/attributes.h"
#include "inject/runtime/next.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

/* Not from <threads.h>, which older systems lack. Its types are those of POSIX inside. */
int mtx_init(pthread_mutex_t *lock, int settings);
int mtx_destroy(pthread_mutex_t *lock);
int mtx_lock(pthread_mutex_t *lock);
int mtx_trylock(pthread_mutex_t *lock);
int mtx_timedlock(pthread_mutex_t *lock, const struct timespec *until);
int mtx_unlock(pthread_mutex_t *lock);
int cnd_wait(pthread_cond_t *condition, pthread_mutex_t *lock);
int cnd_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock, const struct timespec *until);

/* glibc declares these only from 2.30 or 2.31 on, but the process may have a later one. */
int pthread_clockjoin_np(pthread_t, void **, clockid_t, const struct timespec *);
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t, const struct timespec *);
int sem_clockwait(sem_t *, clockid_t, const struct timespec *);

#define HD_PTHREAD_FUNCTIONS(X)   \
    X(cnd_timedwait)              \
    X(cnd_wait)                   \
    X(mtx_destroy)                \
    X(mtx_init)                   \
    X(mtx_lock)                   \
    X(mtx_timedlock)              \
    X(mtx_trylock)                \
    X(mtx_unlock)                 \
    X(pthread_barrier_wait)       \
    X(pthread_clockjoin_np)       \
    X(pthread_cond_broadcast)     \
    X(pthread_cond_clockwait)     \
    X(pthread_cond_destroy)       \
    X(pthread_cond_init)          \
    X(pthread_cond_signal)        \
    X(pthread_cond_timedwait)     \
    X(pthread_cond_wait)          \
    X(pthread_join)               \
    X(pthread_mutex_clocklock)    \
    X(pthread_mutex_destroy)      \
    X(pthread_mutex_init)         \
    X(pthread_mutex_lock)         \
    X(pthread_mutex_timedlock)    \
    X(pthread_mutex_trylock)      \
    X(pthread_mutex_unlock)       \
    X(pthread_rwlock_clockrdlock) \
    X(pthread_rwlock_clockwrlock) \
    X(pthread_rwlock_destroy)     \
    X(pthread_rwlock_init)        \
    X(pthread_rwlock_rdlock)      \
    X(pthread_rwlock_timedrdlock) \
    X(pthread_rwlock_timedwrlock) \
    X(pthread_rwlock_tryrdlock)   \
    X(pthread_rwlock_trywrlock)   \
    X(pthread_rwlock_unlock)      \
    X(pthread_rwlock_wrlock)      \
    X(pthread_spin_destroy)       \
    X(pthread_spin_init)          \
    X(pthread_spin_lock)          \
    X(pthread_spin_trylock)       \
    X(pthread_spin_unlock)        \
    X(pthread_timedjoin_np)       \
    X(sem_clockwait)              \
    X(sem_timedwait)              \
    X(sem_wait)

typedef enum {
#define HD_PTHREAD_ID(name) HD_ID_##name,
    HD_PTHREAD_FUNCTIONS(HD_PTHREAD_ID)
#undef HD_PTHREAD_ID
    HD_PTHREAD_FUNCTION_COUNT
} hd_pthread_id;

extern hd_any_function _Atomic hd_pthread_functions[HD_PTHREAD_FUNCTION_COUNT]
    __attribute__((visibility("hidden")));

hd_any_function hd_pthread_find(hd_pthread_id id);

static inline hd_any_function hd_pthread_real(hd_pthread_id id)
{
    hd_any_function known = atomic_load_explicit(&hd_pthread_functions[id], memory_order_relaxed);
    return HD_LIKELY(known) ? known : hd_pthread_find(id);
}

#define HD_REAL(name) ((__typeof__(name) *)hd_pthread_real(HD_ID_##name))
