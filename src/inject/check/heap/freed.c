#include "inject/check/heap/freed.h"

#include "inject/check/heap/allocator.h"
#include "inject/check/heap/regions.h"
#include "inject/runtime/thread.h"

#define KEPT 256
#define HELD_BYTES_MAX (32 << 10)

typedef struct {
    _Atomic uint32_t next;
    hd_freed latest[KEPT];
} ring;

static hd_storage_key storage = {.size = sizeof(ring)};

/* False if the thread has no ring. */
static bool keep(const hd_heap_block *block, uint32_t freed_at, bool holds)
{
    hd_thread *self = hd_thread_self;
    ring *own = self ? hd_thread_storage_if_any(self, &storage) : NULL;
    if (HD_UNLIKELY(!own) && !(self && (own = hd_thread_storage(self, &storage))))
        return false;
    hd_heap_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    uint32_t next = atomic_load_explicit(&own->next, memory_order_relaxed);
    hd_freed *slot = &own->latest[next % KEPT];
    void *oldest = slot->is_held ? (void *)slot->block.start : NULL;
    *slot = (hd_freed){*block, freed_at, holds};
    atomic_store_explicit(&own->next, next + 1, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    hd_heap_busy = false;
    if (oldest)
        hd_next.free(oldest);
    return true;
}

void hd_freed_give(const hd_heap_block *block, uint32_t freed_at)
{
    bool holds = block->size <= HELD_BYTES_MAX;
    if (!keep(block, freed_at, holds) || !holds)
        hd_next.free((void *)block->start);
}

void hd_freed_note(const hd_heap_block *block, uint32_t freed_at)
{
    keep(block, freed_at, false);
}

/* Another thread's ring may change meanwhile, which can only spoil the explanation. */
static bool find_in(hd_thread *thread, uintptr_t address, hd_freed *found)
{
    const ring *of = thread ? hd_thread_storage_if_any(thread, &storage) : NULL;
    for (uint32_t age = 1, next = of ? of->next : 0; of && age <= KEPT; age++) {
        const hd_freed *freed = &of->latest[(next - age) % KEPT];
        if (freed->block.start && hd_block_has(&freed->block, address)) {
            *found = *freed;
            return true;
        }
    }
    return false;
}

bool hd_freed_find(uintptr_t address, hd_freed *found)
{
    bool any = find_in(hd_thread_self, address, found);
    /* A block that is held has not been allocated again. */
    for (uint32_t number = 0; !(any && found->is_held) && number < hd_thread_count(); number++) {
        hd_freed other;
        if (find_in(hd_thread_at(number), address, &other) && (!any || other.is_held)) {
            *found = other;
            any = true;
        }
    }
    return any;
}
