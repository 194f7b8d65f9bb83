/* What heddle knows of the insides of glibc's locks. Signal-safe. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* The bits of a mutex's kind. */
enum {
    HD_MUTEX_TYPE_BITS = 3,
    HD_MUTEX_ROBUST = 16,
    HD_MUTEX_PRIORITY_BITS = 32 | 64,
    HD_MUTEX_BETWEEN_PROCESSES = 128,
};

/* Trying a robust mutex that cannot be recovered leaves it locked. */
static inline bool hd_mutex_may_be_tried(const pthread_mutex_t *mutex)
{
    return !(mutex->__data.__kind & (HD_MUTEX_ROBUST | HD_MUTEX_PRIORITY_BITS));
}

static inline bool hd_mutex_is_recursive(const pthread_mutex_t *mutex)
{
    return (mutex->__data.__kind & HD_MUTEX_TYPE_BITS) == PTHREAD_MUTEX_RECURSIVE;
}

static inline bool hd_mutex_is_robust(const pthread_mutex_t *mutex)
{
    return mutex->__data.__kind & HD_MUTEX_ROBUST;
}

/* Does it refuse to be unlocked by another thread? */
static inline bool hd_mutex_guards_its_owner(const pthread_mutex_t *mutex)
{
    return !hd_mutex_may_be_tried(mutex) || hd_mutex_is_recursive(mutex) ||
           (mutex->__data.__kind & HD_MUTEX_TYPE_BITS) == PTHREAD_MUTEX_ERRORCHECK;
}

/* A thread id, or 0. */
static inline int hd_mutex_owner(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
}

/* A word that every way of initialising the lock zeroes, and that glibc then never looks at. NULL
 * for a robust mutex, which keeps its list there, and for locks that other processes see. */
static inline uintptr_t *hd_mutex_spare_word(pthread_mutex_t *mutex)
{
    return mutex->__data.__kind & (HD_MUTEX_ROBUST | HD_MUTEX_BETWEEN_PROCESSES)
               ? NULL
               : (uintptr_t *)&mutex->__data.__list.__next;
}

static inline uintptr_t *hd_rwlock_spare_word(pthread_rwlock_t *rwlock)
{
    return rwlock->__data.__shared ? NULL : &rwlock->__data.__pad2;
}
