/* Signal-safe. */
#include "inject/check/mutex/holders.h"

#include "core/memory/arena.h"

static hd_holder *_Atomic holders;

hd_holder *hd_holder_claim(void)
{
    for (hd_holder *holder = holders; holder; holder = holder->next)
        if (!holder->in_use && !atomic_exchange(&holder->in_use, true))
            return holder;
    hd_holder *fresh = hd_arena_allocate(sizeof *fresh);
    if (!fresh)
        return NULL;
    fresh->in_use = true;
    fresh->next = holders;
    while (!atomic_compare_exchange_weak(&holders, &fresh->next, fresh))
        ;
    return fresh;
}

void hd_holder_give_back(hd_holder *holder)
{
    holder->used = holder->unlisted = 0;
    holder->in_use = false;
}

void hd_holders_forget_others(hd_holder *self)
{
    holders = self;
    if (!self)
        return;
    self->next = NULL;
    for (uint32_t i = 0; i < self->used; i++)
        self->holds[i].path = HD_NODE_ROOT;
}

hd_hold *hd_holder_find(hd_holder *holder, const void *lock)
{
    for (uint32_t i = atomic_load_explicit(&holder->used, memory_order_relaxed); i--;)
        if (atomic_load_explicit(&holder->holds[i].lock, memory_order_relaxed) == lock)
            return &holder->holds[i];
    return NULL;
}

hd_hold *hd_holders_find(const void *lock)
{
    for (hd_holder *holder = holders; holder; holder = holder->next) {
        hd_hold *hold = hd_holder_find(holder, lock);
        if (hold && !hold->is_waiting)
            return hold;
    }
    return NULL;
}

bool hd_holder_add(hd_holder *self, void *lock, const hd_hold *hold)
{
    uint32_t used = atomic_load_explicit(&self->used, memory_order_relaxed);
    uint32_t slot = 0;
    while (slot < used && atomic_load_explicit(&self->holds[slot].lock, memory_order_relaxed))
        slot++;
    if (slot == HD_HOLDS_MAX)
        return false;
    self->holds[slot] = *hold;
    atomic_store_explicit(&self->holds[slot].lock, lock, memory_order_release);
    atomic_store_explicit(&self->used, used + (slot == used), memory_order_release);
    return true;
}

void hd_holder_remove(hd_holder *self, hd_hold *hold)
{
    atomic_store_explicit(&hold->lock, NULL, memory_order_release);
    uint32_t used = atomic_load_explicit(&self->used, memory_order_relaxed);
    while (used && !atomic_load_explicit(&self->holds[used - 1].lock, memory_order_relaxed))
        used--;
    atomic_store_explicit(&self->used, used, memory_order_release);
}
