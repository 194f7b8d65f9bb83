/* Small blocks that one thread takes and any thread gives back. Lock-free, but not for handlers.
 * A block's memory is never unmapped, so a late reader sees stale data and does not fault. */
#pragma once

#include <stddef.h>

/* Each is aligned to 64 bytes. */
#define HD_BLOCK_BYTES 112

typedef struct hd_block hd_block;

/* One for each thread. Zeroes are an empty pool. */
typedef struct {
    hd_block *free;
    hd_block *_Atomic returned; /* by other threads */
} hd_block_pool;

/* Not zeroed. NULL when out of memory. */
void *hd_block_take(hd_block_pool *own);

/* `own` is the calling thread's pool, or NULL. */
void hd_block_give(hd_block_pool *own, void *memory);
