#include "inject/check/heap/leaks/frozen.h"

static void each_region(void (*visit)(hd_region *region, uintptr_t start))
{
    for (uintptr_t leaf = 0; leaf < HD_LEAVES; leaf++) {
        hd_region *regions = hd_region_leaves[leaf];
        for (uintptr_t i = 0; regions && i < HD_LEAF_REGIONS; i++) {
            if (regions[i].entries || regions[i].lock)
                visit(&regions[i], (leaf << HD_LEAF_BITS | i) << HD_REGION_BITS);
        }
    }
}

/* A radix sort from the top bit of the offset down. No two entries have the same offset. */
static void sort(hd_entry *first, hd_entry *end, hd_entry bit)
{
    if (end - first < 2 || bit < (hd_entry)1 << HD_ENTRY_OFFSET_SHIFT)
        return;
    hd_entry *upper = first;
    for (hd_entry *at = first; at < end; at++) {
        hd_entry entry = *at;
        *at = *upper;
        *upper = entry;
        upper += !(entry & bit);
    }
    sort(first, upper, bit / 2);
    sort(upper, end, bit / 2);
}

static hd_frozen_block block_at(hd_region *region, uintptr_t near, uint32_t index)
{
    hd_entry *entry = &region->entries->at[index];
    return (hd_frozen_block){hd_entry_block(region, near, *entry), entry};
}

static void note_reach(const hd_heap_block *block)
{
    for (uintptr_t at = (block->start & -HD_REGION_BYTES) + HD_REGION_BYTES;
         at < block->start + block->size; at += HD_REGION_BYTES) {
        hd_region *later = hd_region_provide(at);
        if (later)
            later->reaching_in = block->start;
    }
}

static void freeze(hd_region *region, uintptr_t start)
{
    /* Whoever takes the lock after this sees that the table is frozen. */
    hd_heap_acquire_inner(&region->lock);
    region->lock = 0;
    hd_entries *entries = region->entries;
    region->count = 0;
    for (uint32_t i = 0; entries && i < entries->capacity; i++) {
        if (entries->at[i])
            entries->at[region->count++] = entries->at[i];
    }
    if (!region->count)
        return;
    sort(entries->at, entries->at + region->count,
         (hd_entry)(HD_REGION_BYTES / HD_BLOCK_GRAIN / 2) << HD_ENTRY_OFFSET_SHIFT);
    hd_frozen_block last = block_at(region, start, region->count - 1);
    note_reach(&last.block);
}

bool hd_freeze_blocks(void)
{
    hd_heap_mode followed = HD_HEAP_FOLLOWED;
    if (hd_heap_busy || !atomic_compare_exchange_strong(&hd_heap, &followed, HD_HEAP_FROZEN))
        return false;
    /* A signal handler that allocates must not wait for this thread. */
    hd_heap_busy = true;
    each_region(freeze);
    return true;
}

/* How many of the region's blocks start before that grain. */
static uint32_t count_before(const hd_region *region, uint32_t grain)
{
    uint32_t low = 0, high = region->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (hd_entry_grain(region->entries->at[middle]) < grain)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool last_up_to(hd_region *region, uintptr_t address, hd_frozen_block *found)
{
    uint32_t count = count_before(region, hd_grain_of(address) + 1);
    if (count)
        *found = block_at(region, address, count - 1);
    return count > 0;
}

bool hd_frozen_around(uintptr_t address, hd_frozen_block *found)
{
    hd_region *region = hd_region_of(address);
    if (!region)
        return false;
    uintptr_t earlier = region->reaching_in;
    return (last_up_to(region, address, found) ||
            (earlier && last_up_to(hd_region_of(earlier), earlier, found))) &&
           hd_block_has(&found->block, address);
}

bool hd_frozen_first_in(hd_address_range range, hd_frozen_block *found)
{
    for (uintptr_t at = (range.start + HD_BLOCK_GRAIN - 1) & -(uintptr_t)HD_BLOCK_GRAIN;
         at < range.end; at = (at & -HD_REGION_BYTES) + HD_REGION_BYTES) {
        hd_region *region = hd_region_of(at);
        uint32_t index = region ? count_before(region, hd_grain_of(at)) : 0;
        if (region && index < region->count) {
            *found = block_at(region, at, index);
            return found->block.start < range.end;
        }
    }
    return false;
}

static void (*visitor)(const hd_frozen_block *found);

static void visit_blocks(hd_region *region, uintptr_t start)
{
    for (uint32_t i = 0; i < region->count; i++) {
        hd_frozen_block found = block_at(region, start, i);
        visitor(&found);
    }
}

void hd_frozen_each(void (*visit)(const hd_frozen_block *found))
{
    visitor = visit;
    each_region(visit_blocks);
}
