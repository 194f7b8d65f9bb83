/* Small blocks come in powers of two, and wait on a list for each size once they are given back. */
#include "inject/check/mpi/pool.h"

#include "core/os/arena.h"
#include "core/os/memory.h"
#include "inject/mpi/entry/tool.h"

#include <string.h>

#define SMALLEST_ORDER 6
#define LARGEST_ORDER 16

typedef struct block {
    size_t bytes;
    struct block *next_free;
} block;

static hd_mpi_lock lock;
static block *free_blocks[LARGEST_ORDER + 1];

static int order_of(size_t bytes)
{
    return HD_MAX(SMALLEST_ORDER, 64 - __builtin_clzll(bytes - 1));
}

static block *take_small(int order, size_t bytes)
{
    hd_mpi_acquire(&lock);
    block *taken = free_blocks[order];
    if (taken)
        free_blocks[order] = taken->next_free;
    hd_mpi_release(&lock);
    return taken ? memset(taken, 0, bytes) : hd_arena_allocate((size_t)1 << order);
}

void *hd_pool_take(size_t bytes)
{
    if (bytes > PTRDIFF_MAX)
        return NULL;
    bytes += sizeof(block);
    int order = order_of(bytes);
    block *taken = order > LARGEST_ORDER ? hd_os_map(bytes) : take_small(order, bytes);
    if (!taken)
        return NULL;
    taken->bytes = bytes;
    return taken + 1;
}

void hd_pool_give(void *memory)
{
    if (!memory)
        return;
    block *given = (block *)memory - 1;
    int order = order_of(given->bytes);
    if (order > LARGEST_ORDER) {
        hd_os_unmap(given, given->bytes);
        return;
    }
    hd_mpi_acquire(&lock);
    given->next_free = free_blocks[order];
    free_blocks[order] = given;
    hd_mpi_release(&lock);
}
