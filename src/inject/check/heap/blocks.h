/* The table of live blocks, apart from the blocks themselves so that no stray write can reach it.
 * For any thread. Each function takes a lock, and fails once blocks are no longer followed. */
#pragma once

#include "inject/check/heap/heap_block.h"

/* Replaces any block with the same start. */
bool hd_blocks_add(const hd_heap_block *block);

bool hd_blocks_take(uintptr_t start, hd_heap_block *block);
bool hd_blocks_find(uintptr_t start, hd_heap_block *block);

/* The block that has this byte. Much slower, and meant for explaining a fault. */
bool hd_blocks_find_around(uintptr_t address, hd_heap_block *block);
