/* Signal-safe. */
#include "inject/threads/activity.h"

_Thread_local hd_activity *hd_activity_self;
static hd_storage_key key = {.size = sizeof(hd_activity)};

hd_activity *hd_activity_of(hd_thread *thread)
{
    return hd_thread_storage_if_any(thread, &key);
}

hd_activity *hd_activity_provide(hd_thread *thread)
{
    return hd_thread_storage(thread, &key);
}

hd_wait hd_activity_wait(const hd_activity *activity)
{
    uint32_t depth = activity->depth;
    if (depth == 0 || activity->top_is_stale)
        return (hd_wait){.stance = activity->seen};
    const hd_scope *top = &activity->scopes[depth - 1];
    return (hd_wait){top->stance, top->subject};
}

bool hd_activity_holds(const hd_activity *activity, const void *lock)
{
    for (uint32_t i = activity->held_count; i-- > 0;) {
        if (activity->held[i] == lock)
            return true;
    }
    return false;
}

void hd_scope_pop_to(hd_activity *self, uint32_t depth)
{
    self->depth = depth;
    self->top_is_stale = false;
}

void hd_scope_push(hd_activity *self, hd_scope scope)
{
    /* The last place is kept for work, so that what runs deeper is not taken for a wait. */
    uint32_t depth = self->depth;
    if (depth + (scope.stance != HD_WORKS) >= HD_SCOPES_MAX)
        return;
    self->scopes[depth] = scope;
    self->scopes_entered++;
    atomic_signal_fence(memory_order_release);
    hd_scope_pop_to(self, depth + 1);
}

void hd_scope_enter(hd_scope_mark *mark, hd_scope scope)
{
    hd_activity *self = hd_activity_self;
    mark->depth = HD_SCOPES_MAX;
    if (!self)
        return;
    scope.anchor = (uintptr_t)mark;
    uint32_t depth = self->depth;
    while (depth > 0 && !self->scopes[depth - 1].in_runtime &&
           self->scopes[depth - 1].anchor <= scope.anchor)
        depth--;
    mark->depth = self->depth = depth;
    hd_scope_push(self, scope);
}

/* A coroutine may leave a scope on another thread than it entered it on. */
void hd_scope_leave(const hd_scope_mark *mark)
{
    hd_activity *self = hd_activity_self;
    if (self && mark->depth < self->depth && self->scopes[mark->depth].anchor == (uintptr_t)mark)
        hd_scope_pop_to(self, mark->depth);
}
