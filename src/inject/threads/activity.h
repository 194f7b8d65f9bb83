/* What each thread is in the middle of: tasks, waits and held locks. Signal-safe.
 * Only the thread itself writes these; samplers on any thread read them.
 *
 * No scope needs to be left: an exception, a cancellation or a longjmp may skip that. A sample
 * believes only the scopes whose frames it finds on the stack. */
#pragma once

#include "core/memory/pool.h"
#include "heddle/agent.h"
#include "inject/threads/account.h"
#include "inject/threads/waits/inference.h"

#define HD_SCOPES_MAX 16384
#define HD_HELD_LOCKS_MAX 8

typedef enum {
    HD_WORKS,
    HD_WAITS_FOR_TEAM, /* inside a runtime */
    HD_WAITS_FOR_ANY,  /* at a condition or barrier, which any thread may open */
    HD_WAITS_FOR_END,  /* of another thread */
    HD_WAITS_FOR_LOCK,
    HD_TAKES_LOCK,              /* which is a wait only if another thread holds it */
    HD_WAITS_FOR_UNSEEN_HOLDER, /* of a lock that no wrapper sees, so the waiter takes the blame */
} hd_stance;

typedef struct {
    uintptr_t anchor;     /* an address in the frame that the scope lasts for */
    heddle_origin origin; /* of the work inside it, or 0 */
    const void *subject;  /* the lock, or the agent's name for the task */
    const char *function; /* shown above the wait, or NULL */
    hd_stance stance;
    bool in_runtime;  /* the frame is the runtime's, not one of heddle's wrappers */
    bool is_section;  /* the lock is that of `omp critical` */
    bool is_in_place; /* the work has no origin, as it runs right below the code that made it */
} hd_scope;

typedef struct {
    hd_stance stance;
    const void *lock;
} hd_wait;

typedef struct {
    _Atomic uint32_t idle, running, asleep, lately_idle;
    _Atomic uint64_t taken_ns;
} hd_census;

/* A thread of the program's and the workers that runtimes started for it. */
typedef struct {
    _Atomic bool has_workers;
    hd_account account;
    hd_census census;
} hd_team;

typedef struct {
    volatile uint32_t depth;
    volatile uint32_t held_count;
    const void *volatile held[HD_HELD_LOCKS_MAX];
    volatile uint32_t tasks_run, scopes_entered;
    volatile bool top_is_stale;
    volatile hd_stance seen;       /* by the last sample that no scope explained */
    volatile hd_inferred inferred; /* from the last sample */

    hd_team *team;
    bool is_worker;        /* a runtime started it */
    heddle_origin creator; /* for the other threads */
    hd_pool blocks; /* apart from the thread's, since a late reader may take one for an origin */
    uint32_t frames_to_task; /* how far the last walk for an origin had to go */

    /* The sampler's, under the thread's lock. */
    hd_wait running_wait, blocked_wait;
    hd_inference inference;
    hd_place futex_lock;      /* where it last waited for a lock that may put it to sleep */
    uint32_t futex_lock_life; /* for how many more charges that explains its unseen sleep */
    uint32_t tasks_seen;
    uint64_t fetching_ns; /* how much of its waiting may really be the fetching of tasks */

    /* Since it last started a thread. */
    _Atomic uint64_t worked_ns;
    _Atomic uint32_t endings_before;

    hd_team own_team;
    hd_scope scopes[HD_SCOPES_MAX];
} hd_activity;

/* NULL if the calling thread is not measured. */
extern _Thread_local hd_activity *hd_activity_self;

hd_activity *hd_activity_of(hd_thread *thread);      /* NULL if it has none */
hd_activity *hd_activity_provide(hd_thread *thread); /* NULL when out of memory */

/* What the thread waits for at this instant. */
hd_wait hd_activity_wait(const hd_activity *activity);
bool hd_activity_holds(const hd_activity *activity, const void *lock);

static inline hd_pool *hd_own_blocks(void)
{
    return hd_activity_self ? &hd_activity_self->blocks : NULL;
}

/* The innermost scope of the calling thread, or NULL. */
static inline hd_scope *hd_scope_top(void)
{
    hd_activity *self = hd_activity_self;
    return self && self->depth > 0 ? &self->scopes[self->depth - 1] : NULL;
}

/* A local variable of the function that a scope lasts for. */
typedef struct {
    uint32_t depth;
} hd_scope_mark;

void hd_scope_enter(hd_scope_mark *mark, hd_scope scope);
void hd_scope_leave(const hd_scope_mark *mark);

/* For scopes that a runtime announces through callbacks. */
void hd_scope_push(hd_activity *self, hd_scope scope);
void hd_scope_pop_to(hd_activity *self, uint32_t depth);

/* When the list is full the oldest lock is forgotten: another thread may have released it. */
static inline void hd_lock_acquired(const void *lock)
{
    hd_activity *self = hd_activity_self;
    if (!self)
        return;
    uint32_t count = self->held_count;
    if (HD_UNLIKELY(count == HD_HELD_LOCKS_MAX)) {
        for (count = 0; count + 1 < HD_HELD_LOCKS_MAX; count++)
            self->held[count] = self->held[count + 1];
    }
    self->held[count] = lock;
    self->held_count = count + 1;
}

static inline void hd_lock_released(const void *lock)
{
    hd_activity *self = hd_activity_self;
    uint32_t count = self ? self->held_count : 0;
    for (uint32_t i = count; i-- > 0;) {
        if (self->held[i] == lock) {
            self->held[i] = self->held[count - 1];
            self->held_count = count - 1;
            return;
        }
    }
}
