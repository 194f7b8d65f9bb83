/* Signal-safe as to what it calls. */
#include "inject/threads/blocks.h"

#include "core/os/arena.h"

#include <stdatomic.h>

struct hd_block {
    char bytes[HD_BLOCK_BYTES];
    hd_block_pool *home;
    hd_block *next;
};

void *hd_block_take(hd_block_pool *own)
{
    hd_block *block = own->free;
    if (!block && own->returned)
        block = atomic_exchange(&own->returned, NULL);
    if (!block)
        block = hd_arena_allocate(sizeof *block);
    if (block) {
        own->free = block->next;
        block->home = own;
    }
    return block;
}

void hd_block_give(hd_block_pool *own, void *memory)
{
    hd_block *block = memory;
    hd_block_pool *home = block->home;
    if (own && home == own) {
        block->next = own->free;
        own->free = block;
        return;
    }
    block->next = home->returned;
    while (!atomic_compare_exchange_weak(&home->returned, &block->next, block))
        continue;
}
