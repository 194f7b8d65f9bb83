/* The locks that each thread holds. Signal-safe. A thread writes its own list, except that one
 * which unlocks another's lock strikes it out there. */
#pragma once

#include "core/format/profile.h"
#include "inject/threads/pthread/watch.h"

#define HD_HOLDS_MAX 64
#define HD_KNOWN_ORDERS 1024

typedef struct {
    void *_Atomic lock; /* NULL in a free slot */
    uintptr_t stamp;    /* tells it from other locks that have had its address; may be 0 */
    hd_node_id path;    /* HD_NODE_ROOT for a hold that is not the program's to answer for */
    uint32_t depth;
    hd_lock_type type;
    bool is_shared, is_robust;
    _Atomic bool is_waiting; /* on a condition */
} hd_hold;

typedef struct hd_holder {
    struct hd_holder *next;
    _Atomic bool in_use;
    _Atomic uint32_t used; /* slots; some of them may be free */
    uint32_t unlisted;     /* holds for which there was no slot */
    hd_hold holds[HD_HOLDS_MAX];
    uint64_t known_orders[HD_KNOWN_ORDERS]; /* nestings that the graph of orders has */
} hd_holder;

/* An empty list, or NULL without memory. */
hd_holder *hd_holder_claim(void);
void hd_holder_give_back(hd_holder *holder);

/* In the child of a fork. `self` may be NULL; its holds stay, without their paths. */
void hd_holders_forget_others(hd_holder *self);

hd_hold *hd_holder_find(hd_holder *holder, const void *lock);

/* A hold of any thread that has not given the lock up to wait. */
hd_hold *hd_holders_find(const void *lock);

/* `hold` has its other fields set. False if the list is full. */
bool hd_holder_add(hd_holder *self, void *lock, const hd_hold *hold);
void hd_holder_remove(hd_holder *self, hd_hold *hold);
