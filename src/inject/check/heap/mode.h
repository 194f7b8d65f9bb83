/* Whether heap blocks are being followed, and the locks that depend on it. For any thread.
 *
 * Blocks are followed from the first malloc, long before the options are known. The program holds
 * the allocator's own pointers, so following can stop at any moment, but never start again. */
#pragma once

#include "core/base/attributes.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    HD_HEAP_UNUSED, /* no allocation has come yet */
    HD_HEAP_FOLLOWED,
    HD_HEAP_FROZEN, /* for the search for leaks; other threads wait at their next lock */
    HD_HEAP_OFF,
} hd_heap_mode;
extern _Atomic hd_heap_mode hd_heap;

static inline bool hd_heap_is_followed(void)
{
    hd_heap_mode mode = atomic_load_explicit(&hd_heap, memory_order_acquire);
    return mode == HD_HEAP_FOLLOWED || mode == HD_HEAP_FROZEN;
}

/* The program has blocks that were not followed, such as those of jemalloc's mallocx. */
extern atomic_bool hd_heap_is_partial;

/* Turns both checks off. The notice comes when there is a segment for it. */
void hd_heap_give_up(const char *why);
void hd_heap_explain(void);

/* Unlike a heddle_spinlock it holds its owner's process id, so that the child of any fork, even one
 * that runs no handlers, can break it. */
typedef _Atomic int hd_heap_lock;
extern int hd_heap_pid;
/* The calling thread is changing shared or its own records. */
extern _Thread_local volatile bool hd_heap_busy;

/* glibc has this from 2.32 on, and its own malloc takes no lock while it is set. */
extern char __libc_single_threaded __attribute__((weak));

/* If so, nobody else changes the records, and the atomic operations can be spared. They would take
 * a third of the check's time. */
static inline bool hd_heap_has_one_user(void)
{
    return &__libc_single_threaded && __libc_single_threaded;
}

/* Returns the sum. */
static inline uint64_t hd_heap_add(_Atomic uint64_t *counter, uint64_t amount, bool is_alone)
{
    if (!is_alone)
        return atomic_fetch_add(counter, amount) + amount;
    uint64_t sum = atomic_load_explicit(counter, memory_order_relaxed) + amount;
    atomic_store_explicit(counter, sum, memory_order_relaxed);
    return sum;
}

static inline bool hd_heap_try_lock(hd_heap_lock *lock)
{
    int none = 0;
    if (!hd_heap_has_one_user())
        return atomic_compare_exchange_strong(lock, &none, hd_heap_pid);
    if (atomic_load_explicit(lock, memory_order_relaxed))
        return false;
    atomic_store_explicit(lock, hd_heap_pid, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

bool hd_heap_wait_for(hd_heap_lock *lock);

/* False, with nothing held, once blocks are no longer followed. */
static inline bool hd_heap_acquire(hd_heap_lock *lock)
{
    if (HD_UNLIKELY(hd_heap_busy)) {
        hd_heap_give_up("a signal handler used the heap in the middle of another use, which C "
                        "forbids.\nCall only async-signal-safe functions in handlers.");
        return false;
    }
    hd_heap_busy = true;
    bool held = hd_heap_try_lock(lock);
    if (HD_LIKELY(held && hd_heap == HD_HEAP_FOLLOWED))
        return true;
    if (held)
        *lock = 0;
    return hd_heap_busy = hd_heap_wait_for(lock);
}

static inline void hd_heap_release(hd_heap_lock *lock)
{
    atomic_store_explicit(lock, 0, memory_order_release);
    hd_heap_busy = false;
}

/* For a lock that is taken while another is held. */
void hd_heap_acquire_inner(hd_heap_lock *lock);
