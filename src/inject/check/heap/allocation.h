/* The beginning and the end of a block, whatever function made it. For any thread. */
#pragma once

#include "inject/check/heap/blocks.h"

/* Set while the thread is inside MPI_Alloc_mem or MPI_Free_mem. */
extern _Thread_local bool hd_mpi_allocates;

/* Starts to follow `memory`, which may be NULL and has room for a guard. Its first `written` bytes
 * are not filled. Returns it. */
void *hd_block_begin(void *memory, size_t size, size_t written, hd_family family, uint32_t site);

typedef enum {
    HD_END_FOREIGN, /* not a block that was followed: the call goes on as it is */
    HD_END_REFUSED, /* a fault that would wreck the allocator: the call must do nothing */
    HD_END_DAMAGED, /* taken out of the table, but the allocator's own data may be hurt */
    HD_END_SOUND,
} hd_block_ending;

/* Checks the release of `memory` by `function`, which belongs to `family`, and ends the block. */
hd_block_ending hd_block_end(void *memory, hd_family family, const char *function, uint32_t at,
                             hd_heap_block *block);

/* That, and gives the block back. For free and delete. */
void hd_block_free(void *memory, hd_family family, const char *function, uintptr_t caller);
