/* Wraps libgomp's barriers, waits for tasks, critical sections and locks. */
#include "inject/threads/gomp/gomp.h"

#define BIND_CALLER hd_gomp_bind((uintptr_t)__builtin_return_address(0))

static void enter(hd_scope_mark *mark, const hd_binding *gomp, hd_scope scope)
{
    mark->depth = HD_SCOPES_MAX;
    if (gomp->is_followed)
        hd_scope_enter(mark, scope);
}

#define DEFINE_WAIT(name, parameter, argument)                       \
    HD_GOMP_WRAPPER(void, name, parameter)                           \
    {                                                                \
        const hd_binding *gomp = BIND_CALLER;                        \
        hd_scope_mark mark;                                          \
        enter(&mark, gomp, (hd_scope){.stance = HD_WAITS_FOR_TEAM}); \
        HD_GOMP_REAL(gomp, name)(argument);                          \
        hd_scope_leave(&mark);                                       \
    }

#define DEFINE_WAIT_WITH_RESULT(type, name)                          \
    HD_GOMP_WRAPPER(type, name, void)                                \
    {                                                                \
        const hd_binding *gomp = BIND_CALLER;                        \
        hd_scope_mark mark;                                          \
        enter(&mark, gomp, (hd_scope){.stance = HD_WAITS_FOR_TEAM}); \
        type result = HD_GOMP_REAL(gomp, name)();                    \
        hd_scope_leave(&mark);                                       \
        return result;                                               \
    }

DEFINE_WAIT(GOMP_barrier, void, )
DEFINE_WAIT(GOMP_loop_end, void, )
DEFINE_WAIT(GOMP_ordered_start, void, )
DEFINE_WAIT(GOMP_sections_end, void, )
DEFINE_WAIT(GOMP_single_copy_end, void *data, data)
DEFINE_WAIT(GOMP_taskgroup_end, void, )
DEFINE_WAIT(GOMP_taskwait, void, )
DEFINE_WAIT(GOMP_taskwait_depend, void **dependences, dependences)
DEFINE_WAIT(GOMP_workshare_task_reduction_unregister, bool cancelled, cancelled)
DEFINE_WAIT_WITH_RESULT(bool, GOMP_barrier_cancel)
DEFINE_WAIT_WITH_RESULT(bool, GOMP_loop_end_cancel)
DEFINE_WAIT_WITH_RESULT(bool, GOMP_sections_end_cancel)
DEFINE_WAIT_WITH_RESULT(void *, GOMP_single_copy_start)

/* `lock` is any address that stands for the lock. */
#define DEFINE_LOCK(take, give, parameter, argument, lock, of_section)                             \
    HD_GOMP_WRAPPER(void, take, parameter)                                                         \
    {                                                                                              \
        const hd_binding *gomp = BIND_CALLER;                                                      \
        hd_scope_mark mark;                                                                        \
        enter(&mark, gomp,                                                                         \
              (hd_scope){.subject = (lock), .stance = HD_TAKES_LOCK, .is_section = (of_section)}); \
        HD_GOMP_REAL(gomp, take)(argument);                                                        \
        hd_scope_leave(&mark);                                                                     \
        if (gomp->is_followed)                                                                     \
            hd_lock_acquired(lock);                                                                \
    }                                                                                              \
    HD_GOMP_WRAPPER(void, give, parameter)                                                         \
    {                                                                                              \
        const hd_binding *gomp = BIND_CALLER;                                                      \
        HD_GOMP_REAL(gomp, give)(argument);                                                        \
        if (gomp->is_followed)                                                                     \
            hd_lock_released(lock);                                                                \
    }

#define DEFINE_USER_LOCK(take, test, give)                 \
    DEFINE_LOCK(take, give, void *lock, lock, lock, false) \
    HD_GOMP_WRAPPER(int, test, void *lock)                 \
    {                                                      \
        const hd_binding *gomp = BIND_CALLER;              \
        int taken = HD_GOMP_REAL(gomp, test)(lock);        \
        if (taken && gomp->is_followed)                    \
            hd_lock_acquired(lock);                        \
        return taken;                                      \
    }

static char unnamed_section, atomic_section;

DEFINE_LOCK(GOMP_critical_start, GOMP_critical_end, void, , &unnamed_section, true)
DEFINE_LOCK(GOMP_atomic_start, GOMP_atomic_end, void, , &atomic_section, true)
DEFINE_LOCK(GOMP_critical_name_start, GOMP_critical_name_end, void **name, name, name, true)
DEFINE_USER_LOCK(omp_set_lock, omp_test_lock, omp_unset_lock)
DEFINE_USER_LOCK(omp_set_lock_, omp_test_lock_, omp_unset_lock_)
DEFINE_USER_LOCK(omp_set_nest_lock, omp_test_nest_lock, omp_unset_nest_lock)
DEFINE_USER_LOCK(omp_set_nest_lock_, omp_test_nest_lock_, omp_unset_nest_lock_)
