/* Signal-safe. */
#include "inject/check/mutex/orders.h"

#include "core/base/hash.h"
#include "core/os/spin_lock.h"
#include "inject/check/faults.h"
#include "inject/check/mutex/cycles.h"
#include "inject/runtime/process.h"

static heddle_spinlock graph_lock;
static _Atomic uint64_t generation = 1; /* of what threads remember of the graph */
static atomic_bool is_in_use;

static uint64_t identity_of(const void *lock, uintptr_t stamp, bool is_shared)
{
    return hd_hash_pair((uintptr_t)lock, stamp) << 1 | is_shared;
}

/* 0 for a free slot, and for the lock that is asked for, as a condition's mutex is. */
static uint64_t identity_held(const hd_hold *hold, const hd_lock_call *call)
{
    const void *lock = atomic_load_explicit(&hold->lock, memory_order_relaxed);
    return lock && lock != call->lock ? identity_of(lock, hold->stamp, hold->is_shared) : 0;
}

static hd_nesting nesting_in(const hd_holder *self, const hd_hold *outer, const hd_lock_call *call)
{
    hd_nesting nesting = {
        outer->path, call->path, call->is_shared, 1, {(uint32_t)identity_held(outer, call)}};
    for (uint32_t i = 0; i < self->used && nesting.held_count < HD_NESTING_HELD_MAX; i++) {
        uint64_t gate = identity_held(&self->holds[i], call);
        if (gate && &self->holds[i] != outer)
            nesting.held[nesting.held_count++] = (uint32_t)gate;
    }
    return nesting;
}

/* Can `wide` deadlock wherever `narrow` can? It must block as much, and behind no further gate. */
static bool covers(const hd_nesting *wide, const hd_nesting *narrow)
{
    if (wide->asks_shared > narrow->asks_shared || wide->held[0] != narrow->held[0])
        return false;
    for (int i = 1; i < wide->held_count; i++) {
        int j = 1;
        while (j < narrow->held_count && narrow->held[j] != wide->held[i])
            j++;
        if (j == narrow->held_count)
            return false;
    }
    return true;
}

/* False if it says nothing new. One for which there is no room is searched from, but not kept. */
static bool add_nesting(hd_pair *pair, const hd_nesting *added)
{
    for (uint32_t i = 0; i < pair->nesting_count; i++)
        if (covers(&pair->nestings[i], added))
            return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pair->nesting_count; i++)
        if (!covers(added, &pair->nestings[i]))
            pair->nestings[kept++] = pair->nestings[i];
    if (kept < HD_PAIR_NESTINGS_MAX)
        pair->nestings[kept++] = *added;
    pair->nesting_count = kept;
    return true;
}

static void report(const hd_cycle_step *last, const hd_lock_call *call)
{
    hd_fault fault = {.kind = HD_FAULT_LOCK_ORDER, .rule = "lock-order", .path = call->path};
    uint32_t length = 1, related = 0;
    const hd_cycle_step *step = last;
    for (; step->previous; step = step->previous, length++)
        if (related < HD_FAULT_RELATED_MAX - 1)
            fault.related[related++] =
                (hd_related){.message = "another order waits for a lock here",
                             .path = step->nesting->asked_path};
    if (length == 2) {
        fault.related[0].message = "the opposite order waits for the first lock here";
        fault.related[related++] = (hd_related){.message = "while it holds the second, taken here",
                                                .path = last->nesting->held_path};
    }
    fault.related[related] = (hd_related){.message = "this order took its first lock here",
                                          .path = step->nesting->held_path};
    hd_fault_add(
        &fault,
        "%s closes a cycle of %u locks, so threads that run these orders at once can deadlock.\n"
        "Take the locks in one order everywhere.",
        call->function, length);
}

/* False if the graph is full. */
static bool add_orders(const hd_holder *self, const hd_lock_call *call, uintptr_t stamp)
{
    hd_graph_lock *inner = hd_graph_reach_lock(call->lock, stamp);
    bool reported = false;
    for (const hd_hold *hold = self->holds; inner && hold < self->holds + self->used; hold++) {
        if (!identity_held(hold, call) || hold->path == HD_NODE_ROOT)
            continue;
        hd_graph_lock *outer = hd_graph_reach_lock(hold->lock, hold->stamp);
        hd_pair *pair = outer ? hd_graph_reach_pair(outer, inner) : NULL;
        if (!pair)
            return false;
        hd_nesting nesting = nesting_in(self, hold, call);
        const hd_cycle_step *cycle =
            add_nesting(pair, &nesting) && !reported ? hd_cycle_through(pair, &nesting) : NULL;
        if (cycle)
            report(cycle, call);
        reported = reported || cycle;
    }
    return inner;
}

void hd_orders_note(hd_holder *self, const hd_lock_call *call, uintptr_t stamp)
{
    uint64_t held = 0;
    for (uint32_t i = atomic_load_explicit(&self->used, memory_order_relaxed); i--;)
        held += identity_held(&self->holds[i], call);
    /* A lock that is not listed might be a gate. */
    if (!held || self->unlisted)
        return;
    uint64_t key = hd_hash_pair(held + atomic_load_explicit(&generation, memory_order_relaxed),
                                identity_of(call->lock, stamp, call->is_shared));
    uint64_t *known = &self->known_orders[key % HD_KNOWN_ORDERS];
    if (*known == key)
        return;
    *known = key;
    hd_spin_acquire(&graph_lock);
    if (!is_in_use)
        is_in_use = true;
    if (!add_orders(self, call, stamp)) {
        HD_NOTICE("the program nests more locks than heddle remembers at once, so orders that were "
                  "far apart in time were not compared.");
        hd_graph_reset();
        generation++;
    }
    hd_spin_release(&graph_lock);
}

void hd_orders_forget(const void *lock, bool had_stamp)
{
    if (!is_in_use)
        return;
    hd_spin_acquire(&graph_lock);
    if (hd_graph_forget_lock(lock) && !had_stamp)
        generation++;
    hd_spin_release(&graph_lock);
}

void hd_orders_restart(void)
{
    hd_graph_abandon();
    generation++;
    hd_spin_release(&graph_lock);
}
