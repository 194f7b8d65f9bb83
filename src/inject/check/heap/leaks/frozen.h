/* The table of blocks in order of address, for the search for leaks. Sorting in place needs no
 * memory, but leaves the table useless for hashing. For the one thread that froze the table. */
#pragma once

#include "core/os/peek.h"
#include "inject/check/heap/regions.h"

typedef enum {
    HD_MARK_LOST,
    HD_MARK_LOST_INDIRECTLY, /* only lost blocks point to it */
    HD_MARK_CLAIMED,         /* likewise, and now counted with one of those */
    HD_MARK_REACHED,
} hd_mark;

typedef struct {
    hd_heap_block block;
    hd_entry *entry;
} hd_frozen_block;

/* False if blocks are not being followed. The caller ends it by setting HD_HEAP_OFF. */
bool hd_freeze_blocks(void);

bool hd_frozen_around(uintptr_t address, hd_frozen_block *found);

/* The first block that starts in the range. */
bool hd_frozen_first_in(hd_address_range range, hd_frozen_block *found);

void hd_frozen_each(void (*visit)(const hd_frozen_block *found));

static inline hd_mark hd_mark_of(const hd_frozen_block *found)
{
    return (hd_mark)(*found->entry & 3);
}

static inline void hd_mark_set(const hd_frozen_block *found, hd_mark mark)
{
    *found->entry = (*found->entry & ~(hd_entry)3) | mark;
}
