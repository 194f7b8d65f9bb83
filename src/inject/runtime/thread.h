/* The measured threads of this process. Signal-safe.
 * An hd_thread is never freed: when its thread ends, a later one with the same start routine takes
 * it over, along with its number, its tables and its storage. */
#pragma once

#include "core/base/attributes.h"
#include "core/format/profile.h"
#include "core/memory/pool.h"
#include "core/os/clock.h"
#include "core/os/spin_lock.h"
#include "core/tally/bins.h"
#include "core/tally/ledger.h"
#include "core/tally/totals.h"
#include "core/unwind/walker.h"

#define HD_THREADS_MAX 16384
#define HD_STORAGE_KEYS_MAX 40

typedef struct hd_thread hd_thread;

/* A walker, and the ids of the paths that it last found. One user at a time; see sample/path.h. */
typedef struct hd_tracer hd_tracer;

typedef struct {
    hd_node_id path; /* logical */
    hd_node_id physical;
    hd_state state;
} hd_place;

typedef enum {
    HD_THREAD_FREE,
    HD_THREAD_CREATED,
    HD_THREAD_RUNNING
} hd_thread_phase;

/* What the wrapper of sched_yield tells samples. */
typedef struct {
    volatile uintptr_t caller; /* where the latest yield returns to */
    volatile bool is_in_vain;  /* the thread is inside one, and does nothing between its yields */
} hd_yielding;

struct hd_thread {
    uint32_t number; /* the owner of its tables; 0 is the process's first thread */
    _Atomic int tid;
    uintptr_t handle; /* its pthread_t */
    _Atomic hd_thread_phase phase;
    uintptr_t start_routine; /* 0 for the first thread */
    void *start_argument;
    hd_stack_bounds stack;
    hd_thread_record *record;
    void *_Atomic storage[HD_STORAGE_KEYS_MAX];

    /* The rest is the runtime's own. */
    hd_pool pool;
    char *signal_stack;
    size_t stack_size;
    bool tick_seems_blocked;
    hd_tracer *call_tracer;
    volatile bool call_tracer_lent;
    _Atomic uint64_t period_ns;    /* of its precise clock; 0 if it has none */
    _Atomic bool misses_kernel;    /* no tick can find it in the kernel */
    _Atomic bool passed_over_tick; /* so the time of that tick is owed to the next one */
    _Atomic bool in_timed_call;    /* which will claim what its samples lack, as it ends */
    hd_yielding yielding;
    _Atomic bool sleeps_in_collective; /* of torch.distributed, when it was last seen asleep */

    /* Held by whoever charges time: the thread's handler, the monitor, or an ending. */
    heddle_spinlock lock;
    hd_tracer *sample_tracer;
    hd_ledger ledger;
    /* Each has the path HD_NODE_ROOT until there is one. */
    hd_place last_running, last_in_kernel, last_blocked;
    uint64_t blocked_at_cpu_ns, blocked_at_ns;
    uint64_t fault_count;
    hd_ticked_time ticked; /* at the last reading, which was made at ticked_at_cpu_ns */
    uint64_t ticked_at_cpu_ns;
    hd_bins timeline;
    hd_totals totals;
};

/* The calling thread, or NULL if it is not measured. */
extern _Thread_local hd_thread *hd_thread_self;

/* Threads have the numbers below hd_thread_count(). NULL for one that is still being made. */
uint32_t hd_thread_count(void);
hd_thread *hd_thread_at(uint32_t number);

/* A service's data for each thread: `static hd_storage_key key = {.size = sizeof(mine)};`. */
typedef struct {
    size_t size;
    _Atomic uint32_t place; /* an index into `storage` plus one, or 0 before the first use */
} hd_storage_key;

/* NULL if the thread has none yet. */
static inline void *hd_thread_storage_if_any(hd_thread *thread, const hd_storage_key *key)
{
    uint32_t place = atomic_load_explicit(&key->place, memory_order_relaxed);
    return place ? atomic_load_explicit(&thread->storage[place - 1], memory_order_acquire) : NULL;
}

/* Zeroed on first use. NULL when out of memory. */
void *hd_thread_storage(hd_thread *thread, hd_storage_key *key);

/* For the runtime itself. */

/* Forgets all threads, and makes the table for them in the current segment. */
bool hd_threads_reset(void);

/* A thread in the phase HD_THREAD_CREATED, or NULL past the limit. */
hd_thread *hd_thread_claim(uintptr_t start_routine);
void hd_thread_release(hd_thread *thread);

bool hd_thread_try_lock(hd_thread *thread);
/* Gives up after a while, since the holder may be the code that a signal interrupted. */
bool hd_thread_lock(hd_thread *thread);
void hd_thread_unlock(hd_thread *thread);
