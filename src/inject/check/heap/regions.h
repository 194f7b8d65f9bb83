/* How the table of blocks is laid out, for blocks.c and frozen.c.
 *
 * Each megabyte of addresses has a hash table and a lock of its own. Threads allocate from
 * different megabytes, so they seldom meet; and an entry, which needs only an offset, is one word.
 */
#pragma once

#include "inject/check/heap/heap_block.h"
#include "inject/check/heap/mode.h"

#define HD_REGION_BITS 20
#define HD_REGION_BYTES ((uintptr_t)1 << HD_REGION_BITS)
#define HD_LEAF_BITS 14
#define HD_LEAF_REGIONS ((uintptr_t)1 << HD_LEAF_BITS)
#define HD_LEAVES ((uintptr_t)1 << (48 - HD_REGION_BITS - HD_LEAF_BITS))
#define HD_BLOCK_GRAIN 8

/* From the low end: two bits for the search for leaks, the family, the site, the size and the
 * offset in grains. So entries sort by address, and none is 0. */
typedef uint64_t hd_entry;
enum {
    HD_ENTRY_FAMILY_SHIFT = 2,
    HD_ENTRY_SITE_SHIFT = 5,
    HD_ENTRY_SIZE_SHIFT = HD_ENTRY_SITE_SHIFT + HD_SITE_BITS,
    HD_ENTRY_OFFSET_SHIFT = HD_ENTRY_SIZE_SHIFT + HD_REGION_BITS + 1,
};

typedef struct hd_entries {
    struct hd_entries *next_spare;
    uint32_t capacity, grade;
    hd_entry at[];
} hd_entries;

typedef struct {
    _Alignas(64) hd_heap_lock lock;
    uint32_t count;
    hd_entries *_Atomic entries;
    /* Only one block as long as the region can start in it, and one of MPI's inside that. */
    size_t long_size[2];
    uintptr_t reaching_in; /* when frozen: the start of a block that began in an earlier region */
} hd_region;

extern hd_region *_Atomic hd_region_leaves[HD_LEAVES];

/* NULL if no block was ever near. */
static inline hd_region *hd_region_of(uintptr_t address)
{
    uintptr_t number = address >> HD_REGION_BITS, leaf = number >> HD_LEAF_BITS;
    hd_region *regions = leaf < HD_LEAVES ? hd_region_leaves[leaf] : NULL;
    return regions ? regions + number % HD_LEAF_REGIONS : NULL;
}

/* NULL when out of memory. */
hd_region *hd_region_provide(uintptr_t address);

static inline uint32_t hd_grain_of(uintptr_t address)
{
    return address % HD_REGION_BYTES / HD_BLOCK_GRAIN;
}

static inline uint32_t hd_entry_grain(hd_entry entry)
{
    return (uint32_t)(entry >> HD_ENTRY_OFFSET_SHIFT);
}

/* `near` is any address of the region. */
static inline hd_heap_block hd_entry_block(const hd_region *region, uintptr_t near, hd_entry entry)
{
    hd_family family = (hd_family)(entry >> HD_ENTRY_FAMILY_SHIFT & 7);
    size_t size = entry >> HD_ENTRY_SIZE_SHIFT & (2 * HD_REGION_BYTES - 1);
    return (hd_heap_block){
        .start = (near & -HD_REGION_BYTES) + (uintptr_t)hd_entry_grain(entry) * HD_BLOCK_GRAIN,
        .size = size < HD_REGION_BYTES ? size : region->long_size[hd_family_is_mpi(family)],
        .site = entry >> HD_ENTRY_SITE_SHIFT & ((1U << HD_SITE_BITS) - 1),
        .family = family};
}

/* An empty block has its own start. */
static inline bool hd_block_has(const hd_heap_block *block, uintptr_t address)
{
    return address - block->start < HD_MAX(block->size, 1);
}
