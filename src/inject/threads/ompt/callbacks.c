/* Turns OMPT's events into scopes. A region's or task's word of tool data holds its origin. */
#include "inject/threads/ompt/ompt.h"

#include "inject/threads/activity.h"
#include "inject/threads/origin.h"

#define UNUSED __attribute__((unused))

/* The lowest address in the frame of the runtime that called back. */
#define ANNOUNCER ((uintptr_t)__builtin_dwarf_cfa())

/* In place of an origin: the task runs where it was made, so its physical path is right. */
#define RUNS_IN_PLACE 2

/* Subjects of scopes. */
static const char implicit_task, team_wait;

static void pop_to(hd_activity *self, uint32_t depth)
{
    while (self->depth > depth) {
        hd_scope last = self->scopes[self->depth - 1];
        hd_scope_pop_to(self, self->depth - 1);
        if (last.in_runtime)
            hd_origin_release(last.origin);
    }
}

/* No event ends the wait of a failed omp_test_lock, but nothing can begin inside a real one. */
static void end_lock_wait(void)
{
    const hd_scope *top = hd_scope_top();
    if (top && top->in_runtime && top->subject != &team_wait && top->stance != HD_WORKS)
        pop_to(hd_activity_self, hd_activity_self->depth - 1);
}

static void push(uintptr_t anchor, const void *subject, hd_stance stance, heddle_origin origin)
{
    if (!hd_activity_self)
        return;
    end_lock_wait();
    hd_scope_push(hd_activity_self, (hd_scope){.anchor = anchor,
                                               .origin = hd_origin_retain(origin),
                                               .subject = subject,
                                               .stance = stance,
                                               .in_runtime = true});
}

/* Ends the innermost scope of `subject`, and any left open inside it. */
static void pop(const void *subject)
{
    hd_activity *self = hd_activity_self;
    for (uint32_t depth = self ? self->depth : 0; depth-- > 0;) {
        if (self->scopes[depth].subject == subject) {
            pop_to(self, depth);
            return;
        }
    }
}

static bool is_open(const ompt_data *task)
{
    const hd_activity *self = hd_activity_self;
    for (uint32_t depth = self ? self->depth : 0; depth-- > 0;) {
        if (self->scopes[depth].subject == task)
            return true;
    }
    return false;
}

static void parallel_begin(UNUSED ompt_data *task, UNUSED const void *frame, ompt_data *region,
                           UNUSED unsigned threads, UNUSED int flags, UNUSED const void *caller)
{
    region->value = hd_origin_here();
}

static void parallel_end(ompt_data *region, UNUSED ompt_data *task, UNUSED int flags,
                         UNUSED const void *caller)
{
    hd_origin_release(region->value);
    region->value = 0;
}

/* The master's physical path is right already. */
static void on_implicit_task(int endpoint, ompt_data *region, UNUSED ompt_data *task,
                             UNUSED unsigned threads, unsigned index, int flags)
{
    if (flags & OMPT_TASK_INITIAL)
        return;
    if (endpoint == OMPT_SCOPE_BEGIN)
        push(ANNOUNCER, &implicit_task, HD_WORKS, index > 0 && region ? region->value : 0);
    else
        pop(&implicit_task);
}

static void task_create(UNUSED ompt_data *maker, UNUSED const void *frame, ompt_data *task,
                        int flags, UNUSED int has_dependences, UNUSED const void *caller)
{
    if (flags & OMPT_TASK_EXPLICIT)
        task->value = flags & OMPT_TASK_UNDEFERRED ? RUNS_IN_PLACE : hd_origin_here();
}

/* An untied task leaves by a switch back to the task below it, and may go on elsewhere. */
static void task_schedule(ompt_data *prior, int status, ompt_data *next)
{
    if (status == OMPT_TASK_SWITCH || status == OMPT_TASK_YIELD) {
        const hd_scope *top = hd_scope_top();
        if (!next || next->value == RUNS_IN_PLACE)
            return;
        if (top && top->subject == prior && (!next->value || is_open(next)))
            pop(prior);
        else if (next->value)
            push(ANNOUNCER, next, HD_WORKS, next->value);
    } else if (status <= OMPT_TASK_DETACH && prior->value && prior->value != RUNS_IN_PLACE) {
        pop(prior);
        hd_origin_release(prior->value);
        prior->value = 0;
        if (hd_activity_self)
            hd_activity_self->tasks_run++;
    }
}

static void sync_region_wait(UNUSED int kind, int endpoint, UNUSED ompt_data *region,
                             UNUSED ompt_data *task, UNUSED const void *caller)
{
    if (endpoint == OMPT_SCOPE_BEGIN)
        push(ANNOUNCER, &team_wait, HD_WAITS_FOR_TEAM, 0);
    else
        pop(&team_wait);
}

static void mutex_acquire(int kind, UNUSED unsigned hint, UNUSED unsigned form, uint64_t lock,
                          UNUSED const void *caller)
{
    push(ANNOUNCER, (const void *)(uintptr_t)lock,
         kind == OMPT_MUTEX_ORDERED ? HD_WAITS_FOR_TEAM : HD_TAKES_LOCK, 0);
    if (hd_scope_top() && hd_scope_top()->stance == HD_TAKES_LOCK)
        hd_scope_top()->is_section = kind == OMPT_MUTEX_CRITICAL;
}

static void mutex_acquired(int kind, uint64_t lock, UNUSED const void *caller)
{
    end_lock_wait();
    if (kind != OMPT_MUTEX_ORDERED)
        hd_lock_acquired((const void *)(uintptr_t)lock);
}

static void mutex_released(UNUSED int kind, uint64_t lock, UNUSED const void *caller)
{
    hd_lock_released((const void *)(uintptr_t)lock);
}

static void nest_lock(UNUSED int endpoint, UNUSED uint64_t lock, UNUSED const void *caller)
{
    end_lock_wait();
}

const hd_ompt_callback hd_ompt_callbacks[] = {
    {OMPT_PARALLEL_BEGIN, (hd_any_function)parallel_begin},
    {OMPT_PARALLEL_END, (hd_any_function)parallel_end},
    {OMPT_IMPLICIT_TASK, (hd_any_function)on_implicit_task},
    {OMPT_TASK_CREATE, (hd_any_function)task_create},
    {OMPT_TASK_SCHEDULE, (hd_any_function)task_schedule},
    {OMPT_SYNC_REGION_WAIT, (hd_any_function)sync_region_wait},
    {OMPT_MUTEX_ACQUIRE, (hd_any_function)mutex_acquire},
    {OMPT_MUTEX_ACQUIRED, (hd_any_function)mutex_acquired},
    {OMPT_MUTEX_RELEASED, (hd_any_function)mutex_released},
    {OMPT_NEST_LOCK, (hd_any_function)nest_lock},
    {0, NULL},
};
