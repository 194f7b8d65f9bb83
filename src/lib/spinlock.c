#include <heddle/spinlock.h>

#include "core/base/attributes.h"
#include "core/os/spin_lock.h"

/* Its address names the thread, also in the child of a fork. */
static _Thread_local char self;

HD_EXPORT void heddle_spin_lock(heddle_spinlock *lock)
{
    hd_spin_acquire(lock);
}

HD_EXPORT bool heddle_spin_try_lock(heddle_spinlock *lock)
{
    return hd_spin_try(lock);
}

HD_EXPORT void heddle_spin_unlock(heddle_spinlock *lock)
{
    hd_spin_release(lock);
}

static bool is_mine(const heddle_recursive_spinlock *lock)
{
    return __atomic_load_n(&lock->holder, __ATOMIC_RELAXED) == (uintptr_t)&self;
}

static void enter(heddle_recursive_spinlock *lock)
{
    __atomic_store_n(&lock->holder, (uintptr_t)&self, __ATOMIC_RELAXED);
    lock->depth++;
}

HD_EXPORT void heddle_recursive_spin_lock(heddle_recursive_spinlock *lock)
{
    if (!is_mine(lock))
        hd_spin_acquire(&lock->plain);
    enter(lock);
}

HD_EXPORT bool heddle_recursive_spin_try_lock(heddle_recursive_spinlock *lock)
{
    if (!is_mine(lock) && !hd_spin_try(&lock->plain))
        return false;
    enter(lock);
    return true;
}

HD_EXPORT void heddle_recursive_spin_unlock(heddle_recursive_spinlock *lock)
{
    if (--lock->depth > 0)
        return;
    __atomic_store_n(&lock->holder, 0, __ATOMIC_RELAXED);
    hd_spin_release(&lock->plain);
}
