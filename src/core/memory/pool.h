/* Memory that is taken and given back, for code that must not call malloc. Any thread may give back
 * what another took. Not for signal handlers.
 * A block of up to 4 MB is never unmapped, so a late reader sees stale data and does not fault. */
#pragma once

#include <stddef.h>

/* Blocks come in powers of two, less this. */
#define HD_POOL_HEADER_BYTES 16
#define HD_POOL_SIZES 17

typedef struct {
    struct hd_pool_block *free;
    struct hd_pool_block *_Atomic returned; /* by other threads */
} hd_pool_list;

/* Zeroes are an empty pool. A pool must outlast its blocks, but may pass from thread to thread. */
typedef struct {
    hd_pool_list of_size[HD_POOL_SIZES];
} hd_pool;

/* The calling thread's pool. The threads that have none share a pool behind a lock. */
extern _Thread_local hd_pool *hd_own_pool;

/* Zeroed and aligned to 64 bytes, or NULL. */
void *hd_pool_take(size_t bytes);
/* Accepts NULL. */
void hd_pool_give(void *memory);

/* The same, as the owner of another pool. Such a block is not zeroed. A giver may own none. */
void *hd_pool_take_as(hd_pool *own, size_t bytes);
void hd_pool_give_as(hd_pool *own, void *memory);
