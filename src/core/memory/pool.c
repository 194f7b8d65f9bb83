/* A block goes back to the list that it came from, so a thread that only takes and a thread that
 * only gives need no more memory than is in use at once. */
#include "core/memory/pool.h"

#include "core/base/attributes.h"
#include "core/memory/arena.h"
#include "core/os/memory.h"
#include "core/os/spin_lock.h"

#include <stdatomic.h>
#include <string.h>

#define SMALLEST_BYTES ((size_t)64)
#define LARGEST_BYTES (SMALLEST_BYTES << (HD_POOL_SIZES - 1))
#define RUN_BYTES 1024

/* The header lies just before the memory, at the end of the cache line before. */
typedef struct hd_pool_block {
    hd_pool_list *home; /* NULL for a block with a mapping of its own */
    union {
        struct hd_pool_block *next;
        size_t mapped_bytes;
    };
} block;
_Static_assert(sizeof(block) == HD_POOL_HEADER_BYTES, "the header has its stated size");
#define LEAD_BYTES (SMALLEST_BYTES - sizeof(block))

_Thread_local hd_pool *hd_own_pool;

static hd_pool shared;
static heddle_spinlock shared_lock;

/* Small blocks are made in runs, which share the bytes that align the first. */
HD_NOINLINE static block *refill(hd_pool_list *list, size_t bytes)
{
    if (list->returned)
        return atomic_exchange(&list->returned, NULL);
    size_t count = HD_MAX(RUN_BYTES / bytes, 1);
    char *run = hd_arena_allocate(LEAD_BYTES + count * bytes);
    block *first = NULL;
    while (run && count-- > 0) {
        block *made = (block *)(run + LEAD_BYTES + count * bytes);
        *made = (block){.home = list, .next = first};
        first = made;
    }
    return first;
}

HD_NOINLINE static void *take_mapping(size_t bytes)
{
    char *mapping = bytes <= PTRDIFF_MAX ? hd_os_map(SMALLEST_BYTES + bytes) : NULL;
    if (!mapping)
        return NULL;
    block *made = (block *)(mapping + LEAD_BYTES);
    made->mapped_bytes = SMALLEST_BYTES + bytes;
    return made + 1;
}

static bool needs_mapping(size_t bytes)
{
    return bytes > LARGEST_BYTES - sizeof(block);
}

void *hd_pool_take_as(hd_pool *own, size_t bytes)
{
    if (needs_mapping(bytes))
        return take_mapping(bytes);
    int size = 63 - __builtin_clzll((bytes + sizeof(block) - 1) / SMALLEST_BYTES * 2 + 1);
    hd_pool_list *list = &own->of_size[size];
    block *taken = list->free ? list->free : refill(list, SMALLEST_BYTES << size);
    if (!taken)
        return NULL;
    list->free = taken->next;
    return taken + 1;
}

void hd_pool_give_as(hd_pool *own, void *memory)
{
    if (!memory)
        return;
    block *given = (block *)memory - 1;
    hd_pool_list *home = given->home;
    if (!home) {
        hd_os_unmap((char *)given - LEAD_BYTES, given->mapped_bytes);
    } else if ((uintptr_t)home - (uintptr_t)own < sizeof(hd_pool)) {
        given->next = home->free;
        home->free = given;
    } else {
        given->next = home->returned;
        while (!atomic_compare_exchange_weak(&home->returned, &given->next, given))
            continue;
    }
}

void *hd_pool_take(size_t bytes)
{
    hd_pool *own = hd_own_pool;
    if (!own)
        hd_spin_acquire(&shared_lock);
    void *memory = hd_pool_take_as(own ? own : &shared, bytes);
    if (!own)
        hd_spin_release(&shared_lock);
    return memory && !needs_mapping(bytes) ? memset(memory, 0, bytes) : memory;
}

void hd_pool_give(void *memory)
{
    hd_pool_give_as(hd_own_pool, memory);
}
