/* Signal-safe. */
#include "inject/check/mutex/rules.h"

#include "core/os/task.h"
#include "inject/check/faults.h"
#include "inject/check/mutex/callers.h"
#include "inject/check/mutex/orders.h"
#include "inject/runtime/process.h"
#include "inject/runtime/thread.h"
#include "inject/threads/pthread/insides.h"

static const char *const nouns[] = {
    [HD_MUTEX] = "mutex", [HD_RWLOCK] = "read-write lock", [HD_SPINLOCK] = "spin lock"};

static uintptr_t *spare_word_of(const hd_lock_call *call)
{
    return call->type == HD_MUTEX    ? hd_mutex_spare_word(call->lock)
           : call->type == HD_RWLOCK ? hd_rwlock_spare_word(call->lock)
                                     : NULL;
}

/* A std::mutex begins and ends without a call, so only a mark inside it shows that a new one has
 * the address of an old one. Locks without room for that must be initialised by a call. */
static uintptr_t stamp_of(const hd_lock_call *call)
{
    static _Atomic uintptr_t stamps;
    uintptr_t *word = spare_word_of(call);
    uintptr_t stamp = word ? __atomic_load_n(word, __ATOMIC_RELAXED) : 0;
    if (stamp || !word)
        return stamp;
    uintptr_t fresh = ++stamps;
    return __atomic_compare_exchange_n(word, &stamp, fresh, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED)
               ? fresh
               : stamp;
}

/* `hold` may be NULL. */
static void report(const hd_lock_call *call, const char *rule, const char *rest,
                   const hd_hold *hold)
{
    hd_node_id path = hd_lock_call_path(call);
    if (path == HD_NODE_ROOT)
        return;
    hd_fault fault = {.kind = HD_FAULT_MUTEX_MISUSE, .rule = rule, .path = path};
    if (hold && hold->path != HD_NODE_ROOT)
        fault.related[0] = (hd_related){.message = "it was locked here", .path = hold->path};
    hd_fault_add(&fault, "%s was given a %s%s", call->function, nouns[call->type], rest);
}

/* The child of a fork may make its locks anew, whoever held them. */
static void check_end_of_held(const hd_lock_call *call, const hd_hold *hold, const char *rest)
{
    if (hold && hold->path != HD_NODE_ROOT)
        report(call, "destroy-held", rest, hold);
}

static bool may_take_again(const hd_lock_call *call, const hd_hold *hold)
{
    return call->type == HD_MUTEX ? hd_mutex_is_recursive(call->lock)
                                  : call->is_shared && hold->is_shared;
}

static void before_take(hd_holder *self, hd_lock_call *call)
{
    uintptr_t stamp = stamp_of(call);
    hd_hold *own = hd_holder_find(self, call->lock);
    if (own && own->stamp != stamp) {
        check_end_of_held(call, own, " in the place of one that was destroyed while it was held.");
        hd_holder_remove(self, own);
        own = NULL;
    }
    if (call->action == HD_LOCK_TRY)
        return;
    if (own) {
        if (!may_take_again(call, own))
            report(call, "double-lock", " that this thread already holds.", own);
        return;
    }
    call->path = hd_lock_call_path(call);
    if (call->action == HD_LOCK_TAKE && call->path != HD_NODE_ROOT && self->used)
        hd_orders_note(self, call, stamp);
}

static void after_take(hd_holder *self, const hd_lock_call *call)
{
    hd_hold *own = hd_holder_find(self, call->lock);
    if (own) {
        /* Otherwise it got the lock a second time because another thread unlocked it. */
        own->depth += may_take_again(call, own);
        return;
    }
    hd_hold hold = {.stamp = stamp_of(call),
                    .path = call->path != HD_NODE_ROOT ? call->path : hd_lock_call_path(call),
                    .depth = 1,
                    .type = call->type,
                    .is_shared = call->is_shared,
                    .is_robust = call->type == HD_MUTEX && hd_mutex_is_robust(call->lock)};
    if (!hd_holder_add(self, call->lock, &hold) && !self->unlisted++ && hd_thread_self)
        HD_NOTICE("a thread held over 64 locks at once. The further ones were not checked.");
}

/* For a call that gives up a lock which is not on the thread's list. */
static void check_unheld(const hd_lock_call *call)
{
    int owner = call->type == HD_MUTEX ? hd_mutex_owner(call->lock) : 0;
    if (owner && owner == hd_os_tid()) /* since before the check began */
        return;
    hd_hold *other = hd_holders_find(call->lock);
    if (call->action == HD_LOCK_WAIT)
        report(call, "wait-unlocked", " that this thread does not hold.", other);
    else if (other || owner)
        report(call, "unlock-not-owner", " that another thread holds.", other);
    else
        report(call, "unlock-free", " that is not locked.", NULL);
    void *lock = call->lock;
    if (other && (call->type != HD_MUTEX || !hd_mutex_guards_its_owner(lock)))
        atomic_compare_exchange_strong(&other->lock, &lock, NULL);
}

static void before_release(hd_holder *self, const hd_lock_call *call)
{
    hd_hold *own = hd_holder_find(self, call->lock);
    if (own && !--own->depth)
        hd_holder_remove(self, own);
    else if (!own && self->unlisted)
        self->unlisted--;
    else if (!own)
        check_unheld(call);
}

static void before_wait(hd_holder *self, hd_lock_call *call)
{
    hd_hold *own = hd_holder_find(self, call->lock);
    if (!own) {
        if (!self->unlisted)
            check_unheld(call);
        return;
    }
    if (own->depth > 1) {
        report(call, "wait-recursive",
               " that this thread holds more than once, so it stays locked during the wait.", own);
        return;
    }
    own->is_waiting = true;
    /* Even a timed wait takes the mutex back without a limit. */
    call->path = self->used > 1 ? hd_lock_call_path(call) : HD_NODE_ROOT;
    if (call->path != HD_NODE_ROOT)
        hd_orders_note(self, call, own->stamp);
}

static void after_wait(hd_holder *self, const hd_lock_call *call, bool succeeded)
{
    hd_hold *own = hd_holder_find(self, call->lock);
    if (own)
        own->is_waiting = false;
    else if (succeeded && !self->unlisted)
        after_take(self, call);
}

static void before_destroy(hd_holder *self, const hd_lock_call *call)
{
    const uintptr_t *word = spare_word_of(call);
    if (word && !*word) /* never locked */
        return;
    hd_hold *own = hd_holder_find(self, call->lock);
    if (own || call->type != HD_MUTEX || hd_mutex_owner(call->lock))
        check_end_of_held(call, own ? own : hd_holders_find(call->lock), " that is still held.");
    if (hd_thread_self)
        hd_orders_forget(call->lock, word);
}

static void after_init_or_destroy(hd_holder *self, const hd_lock_call *call)
{
    hd_hold *own = hd_holder_find(self, call->lock);
    if (call->action == HD_LOCK_INIT) {
        check_end_of_held(call, own, " that is still held.");
        if (hd_thread_self && !spare_word_of(call))
            hd_orders_forget(call->lock, false);
    }
    if (own)
        hd_holder_remove(self, own);
}

void hd_lock_rules_before(hd_holder *self, hd_lock_call *call)
{
    call->path = HD_NODE_ROOT;
    switch (call->action) {
    case HD_LOCK_TAKE:
    case HD_LOCK_TAKE_TIMED:
    case HD_LOCK_TRY:
        before_take(self, call);
        break;
    case HD_LOCK_RELEASE:
        before_release(self, call);
        break;
    case HD_LOCK_WAIT:
        before_wait(self, call);
        break;
    case HD_LOCK_DESTROY:
        before_destroy(self, call);
        break;
    case HD_LOCK_INIT:
        break;
    }
}

void hd_lock_rules_after(hd_holder *self, hd_lock_call *call, bool succeeded)
{
    if (call->action == HD_LOCK_WAIT)
        after_wait(self, call, succeeded);
    else if (call->action == HD_LOCK_INIT || call->action == HD_LOCK_DESTROY)
        after_init_or_destroy(self, call);
    else if (succeeded && call->action != HD_LOCK_RELEASE)
        after_take(self, call);
}

/* A robust mutex is made to outlive its holder. */
void hd_lock_rules_thread_end(const hd_holder *self)
{
    for (const hd_hold *hold = self->holds; hold < self->holds + self->used; hold++) {
        if (!hold->lock || hold->path == HD_NODE_ROOT || hold->is_robust)
            continue;
        hd_fault_add(
            &(hd_fault){.kind = HD_FAULT_MUTEX_MISUSE, .rule = "ends-holding", .path = hold->path},
            "A thread ended while it held the %s that it locked here.", nouns[hold->type]);
    }
}
