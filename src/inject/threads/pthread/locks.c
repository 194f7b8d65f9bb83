/* Wraps mutexes, read-write locks and spin locks, to know who holds each and who waits for it. */
#include "inject/threads/pthread/insides.h"
#include "inject/threads/pthread/watch.h"

#include "inject/threads/activity.h"
#include "inject/threads/registry.h"

const hd_lock_watcher *_Atomic hd_lock_watcher_in_use;

static inline int note_outcome(const volatile void *lock, int error)
{
    if (HD_LIKELY(error == 0) || error == EOWNERDEAD)
        hd_lock_acquired((const void *)lock);
    return error;
}

/* Afterwards, so that the time spent on waking a waiter counts as the holder's. */
static inline int note_release(const volatile void *lock, int error)
{
    hd_lock_released((const void *)lock);
    return error;
}

/* The body of a function that may wait for `lock`. A runtime's own locks are its overhead. */
#define WAIT(name, how, ...)                                                                       \
    if (!hd_activity_self || hd_agent_of_address(caller))                                          \
        return note_outcome(lock, HD_REAL(name)(__VA_ARGS__));                                     \
    hd_scope_mark mark;                                                                            \
    hd_scope_enter(&mark,                                                                          \
                   (hd_scope){.subject = (const void *)lock, .function = #name, .stance = (how)}); \
    int error = HD_REAL(name)(__VA_ARGS__);                                                        \
    hd_scope_leave(&mark);                                                                         \
    return note_outcome(lock, error)

/* A free lock is taken by trying it, which needs no scope. */
#define DEFINE_LOCK(name, try_name, type, kind, shared, may_try)                      \
    HD_NOINLINE static int wait_in_##name(type lock, hd_stance how, uintptr_t caller) \
    {                                                                                 \
        WAIT(name, how, lock);                                                        \
    }                                                                                 \
    HD_LOCK_WRAPPER(name, (kind, HD_LOCK_TAKE, shared), (type lock), (lock))          \
    {                                                                                 \
        if (HD_UNLIKELY(!hd_activity_self))                                           \
            return HD_REAL(name)(lock);                                               \
        if (HD_UNLIKELY(!(may_try)))                                                  \
            return wait_in_##name(lock, HD_TAKES_LOCK, caller);                       \
        if (HD_LIKELY(HD_REAL(try_name)(lock) == 0))                                  \
            return note_outcome(lock, 0);                                             \
        return wait_in_##name(lock, HD_WAITS_FOR_LOCK, caller);                       \
    }                                                                                 \
    HD_LOCK_WRAPPER(try_name, (kind, HD_LOCK_TRY, shared), (type lock), (lock))       \
    {                                                                                 \
        return note_outcome(lock, HD_REAL(try_name)(lock));                           \
    }

/* These check their arguments even when the lock is free, so they are never tried first. */
#define DEFINE_TIMED(name, type, kind, shared)                                \
    HD_LOCK_WRAPPER(name, (kind, HD_LOCK_TAKE_TIMED, shared),                 \
                    (type lock, const struct timespec *until), (lock, until)) \
    {                                                                         \
        WAIT(name, HD_TAKES_LOCK, lock, until);                               \
    }

#define DEFINE_CLOCKED(name, type, kind, shared)                                \
    HD_LOCK_WRAPPER(name, (kind, HD_LOCK_TAKE_TIMED, shared),                   \
                    (type lock, clockid_t clock, const struct timespec *until), \
                    (lock, clock, until))                                       \
    {                                                                           \
        WAIT(name, HD_TAKES_LOCK, lock, clock, until);                          \
    }

#define DEFINE_UNLOCK(name, type, kind)                                        \
    HD_LOCK_WRAPPER(name, (kind, HD_LOCK_RELEASE, false), (type lock), (lock)) \
    {                                                                          \
        return note_release(lock, HD_REAL(name)(lock));                        \
    }

#define DEFINE_LIFE(init_name, destroy_name, type, kind, settings_type)                          \
    HD_LOCK_WRAPPER(init_name, (kind, HD_LOCK_INIT, false), (type lock, settings_type settings), \
                    (lock, settings))                                                            \
    {                                                                                            \
        return HD_REAL(init_name)(lock, settings);                                               \
    }                                                                                            \
    HD_LOCK_WRAPPER(destroy_name, (kind, HD_LOCK_DESTROY, false), (type lock), (lock))           \
    {                                                                                            \
        return HD_REAL(destroy_name)(lock);                                                      \
    }

DEFINE_LIFE(pthread_mutex_init, pthread_mutex_destroy, pthread_mutex_t *, HD_MUTEX,
            const pthread_mutexattr_t *)
DEFINE_LOCK(pthread_mutex_lock, pthread_mutex_trylock, pthread_mutex_t *, HD_MUTEX, false,
            hd_mutex_may_be_tried(lock))
DEFINE_TIMED(pthread_mutex_timedlock, pthread_mutex_t *, HD_MUTEX, false)
DEFINE_CLOCKED(pthread_mutex_clocklock, pthread_mutex_t *, HD_MUTEX, false)
DEFINE_UNLOCK(pthread_mutex_unlock, pthread_mutex_t *, HD_MUTEX)

DEFINE_LIFE(pthread_rwlock_init, pthread_rwlock_destroy, pthread_rwlock_t *, HD_RWLOCK,
            const pthread_rwlockattr_t *)
DEFINE_LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, pthread_rwlock_t *, HD_RWLOCK, true,
            true)
DEFINE_LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, pthread_rwlock_t *, HD_RWLOCK, false,
            true)
DEFINE_TIMED(pthread_rwlock_timedrdlock, pthread_rwlock_t *, HD_RWLOCK, true)
DEFINE_TIMED(pthread_rwlock_timedwrlock, pthread_rwlock_t *, HD_RWLOCK, false)
DEFINE_CLOCKED(pthread_rwlock_clockrdlock, pthread_rwlock_t *, HD_RWLOCK, true)
DEFINE_CLOCKED(pthread_rwlock_clockwrlock, pthread_rwlock_t *, HD_RWLOCK, false)
DEFINE_UNLOCK(pthread_rwlock_unlock, pthread_rwlock_t *, HD_RWLOCK)

DEFINE_LIFE(pthread_spin_init, pthread_spin_destroy, pthread_spinlock_t *, HD_SPINLOCK, int)
DEFINE_LOCK(pthread_spin_lock, pthread_spin_trylock, pthread_spinlock_t *, HD_SPINLOCK, false, true)
DEFINE_UNLOCK(pthread_spin_unlock, pthread_spinlock_t *, HD_SPINLOCK)

/* C11's functions do not go through the exported names above. mtx_destroy returns nothing. */
DEFINE_LIFE(mtx_init, mtx_destroy, pthread_mutex_t *, HD_MUTEX, int)
DEFINE_LOCK(mtx_lock, mtx_trylock, pthread_mutex_t *, HD_MUTEX, false, true)
DEFINE_TIMED(mtx_timedlock, pthread_mutex_t *, HD_MUTEX, false)
DEFINE_UNLOCK(mtx_unlock, pthread_mutex_t *, HD_MUTEX)
