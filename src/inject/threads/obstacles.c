/* Signal-safe. */
#include "inject/threads/obstacles.h"

#include "inject/threads/activity.h"

#include <string.h>

static hd_obstacle kind_of_lock(const hd_scope *scope)
{
    const char *function = scope->function;
    if (!function)
        return scope->is_section ? HD_OBSTACLE_SECTION : HD_OBSTACLE_OPENMP_LOCK;
    if (strcmp(function, "pthread_spin_lock") == 0)
        return HD_OBSTACLE_SPIN_LOCK;
    /* A mutex names its holder itself. */
    return strcmp(function, "pthread_rwlock_rdlock") == 0 ||
                   strcmp(function, "pthread_rwlock_wrlock") == 0
               ? HD_OBSTACLE_RWLOCK
               : HD_OBSTACLE_NONE;
}

/* A lock that another thread has released stays in its taker's list, so two holders prove nothing.
 */
static bool find_only_holder(const void *lock, uint32_t *holder)
{
    uint32_t holders = 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *other = hd_thread_at(number);
        const hd_activity *activity =
            other && other->phase == HD_THREAD_RUNNING ? hd_activity_of(other) : NULL;
        if (activity && hd_activity_holds(activity, lock)) {
            holders++;
            *holder = number;
        }
    }
    return holders == 1;
}

hd_thread_obstacle hd_thread_obstacle_of(hd_thread *thread, bool is_asleep)
{
    const hd_activity *activity = hd_activity_of(thread);
    if (!activity)
        return (hd_thread_obstacle){0};
    hd_thread_obstacle found = {.serial = activity->scopes_entered};
    /* A scope may have been left unseen, so a sample must have found the thread in it. */
    hd_wait sampled = is_asleep ? activity->blocked_wait : activity->running_wait;
    uint32_t depth = activity->depth;
    const hd_scope *top = depth ? &activity->scopes[depth - 1] : NULL;
    /* libgomp gathers its team before the first thread enters the body of a region. */
    bool gathers_team = depth == 1 && !top->origin && !top->is_in_place && !top->in_runtime &&
                        top->stance == HD_WORKS && !is_asleep &&
                        thread->last_running.state == HD_STATE_OVERHEAD;
    if (sampled.stance == HD_WAITS_FOR_TEAM || gathers_team)
        found.obstacle = HD_OBSTACLE_TEAM;
    else if ((sampled.stance == HD_TAKES_LOCK || sampled.stance == HD_WAITS_FOR_LOCK) && top &&
             top->subject == sampled.lock && find_only_holder(sampled.lock, &found.holder))
        found.obstacle = kind_of_lock(top);
    return found;
}
