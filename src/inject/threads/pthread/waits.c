/* Wraps the calls in which a thread waits for others: conditions, barriers, semaphores, joins. */
#include "inject/threads/pthread/watch.h"

#include "inject/fault/holdings.h"
#include "inject/python/interpreter.h"
#include "inject/threads/activity.h"
#include "inject/threads/registry.h"

/* The body of a wrapper. A runtime's own waits are explained by its agent. */
#define WAIT(name, how, ...)                                                              \
    if (!hd_activity_self || hd_agent_of_address((uintptr_t)__builtin_return_address(0))) \
        return HD_REAL(name)(__VA_ARGS__);                                                \
    hd_scope_mark mark;                                                                   \
    hd_scope_enter(&mark, (hd_scope){.function = #name, .stance = (how)});                \
    int result = HD_REAL(name)(__VA_ARGS__);                                              \
    hd_scope_leave(&mark);                                                                \
    return result

/* Threads wait for the GIL with a time limit. A thread that has just given it up waits without one,
 * on a second condition, until another has taken it. */
static hd_scope scope_at(const pthread_cond_t *condition, const char *function, bool is_timed)
{
    if (HD_LIKELY(!hd_python_is_gil(condition)))
        return (hd_scope){.function = function, .stance = HD_WAITS_FOR_ANY};
    if (is_timed && !hd_gil_condition)
        hd_gil_condition = condition;
    return (hd_scope){
        .subject = hd_gil_condition, .function = "take_gil", .stance = HD_WAITS_FOR_LOCK};
}

/* Python joins a thread by waiting on a semaphore. */
#define SEMAPHORE_STANCE                                                                        \
    (hd_python_owns_code((uintptr_t)__builtin_return_address(0)) && hd_thread_self->number == 0 \
         ? HD_WAITS_FOR_END                                                                     \
         : HD_WAITS_FOR_ANY)

/* The mutex is free for the length of the wait. */
#define DEFINE_CONDITION_WAIT(name, is_timed, parameters, arguments)              \
    HD_LOCK_WRAPPER(name, (HD_MUTEX, HD_LOCK_WAIT, false), parameters, arguments) \
    {                                                                             \
        if (!hd_activity_self || hd_agent_of_address(caller))                     \
            return HD_REAL(name)(HD_UNWRAP arguments);                            \
        hd_scope_mark mark;                                                       \
        hd_lock_released(lock);                                                   \
        hd_scope_enter(&mark, scope_at(condition, #name, is_timed));              \
        int result = HD_REAL(name)(HD_UNWRAP arguments);                          \
        hd_scope_leave(&mark);                                                    \
        hd_lock_acquired(lock);                                                   \
        return result;                                                            \
    }

#define CONDITION_AND_LOCK pthread_cond_t *condition, pthread_mutex_t *lock

DEFINE_CONDITION_WAIT(pthread_cond_wait, false, (CONDITION_AND_LOCK), (condition, lock))
DEFINE_CONDITION_WAIT(pthread_cond_timedwait, true,
                      (CONDITION_AND_LOCK, const struct timespec *until), (condition, lock, until))
DEFINE_CONDITION_WAIT(pthread_cond_clockwait, true,
                      (CONDITION_AND_LOCK, clockid_t clock, const struct timespec *until),
                      (condition, lock, clock, until))
DEFINE_CONDITION_WAIT(cnd_wait, false, (CONDITION_AND_LOCK), (condition, lock))
DEFINE_CONDITION_WAIT(cnd_timedwait, true, (CONDITION_AND_LOCK, const struct timespec *until),
                      (condition, lock, until))

/* glibc has two versions of the condition functions, which lay out the same 48 bytes differently.
 * Callers of either reach the waits above, so the other functions must lead to the new one too. */
HD_EXPORT int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes)
{
    return HD_REAL(pthread_cond_init)(condition, attributes);
}

HD_EXPORT int pthread_cond_destroy(pthread_cond_t *condition)
{
    return HD_REAL(pthread_cond_destroy)(condition);
}

HD_EXPORT int pthread_cond_signal(pthread_cond_t *condition)
{
    return HD_REAL(pthread_cond_signal)(condition);
}

HD_EXPORT int pthread_cond_broadcast(pthread_cond_t *condition)
{
    return HD_REAL(pthread_cond_broadcast)(condition);
}

HD_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    WAIT(pthread_barrier_wait, HD_WAITS_FOR_ANY, barrier);
}

HD_EXPORT int sem_wait(sem_t *semaphore)
{
    WAIT(sem_wait, SEMAPHORE_STANCE, semaphore);
}

HD_EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *until)
{
    WAIT(sem_timedwait, SEMAPHORE_STANCE, semaphore, until);
}

HD_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    WAIT(sem_clockwait, SEMAPHORE_STANCE, semaphore, clock, until);
}

HD_EXPORT int pthread_join(pthread_t thread, void **value)
{
    hd_holding_remove(HD_RESOURCE_THREAD, thread);
    WAIT(pthread_join, HD_WAITS_FOR_END, thread, value);
}

HD_EXPORT int pthread_timedjoin_np(pthread_t thread, void **value, const struct timespec *until)
{
    WAIT(pthread_timedjoin_np, HD_WAITS_FOR_END, thread, value, until);
}

HD_EXPORT int pthread_clockjoin_np(pthread_t thread, void **value, clockid_t clock,
                                   const struct timespec *until)
{
    WAIT(pthread_clockjoin_np, HD_WAITS_FOR_END, thread, value, clock, until);
}
