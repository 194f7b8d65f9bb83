#include "inject/check/heap/blocks.h"

#include "core/memory/arena.h"
#include "core/os/memory.h"
#include "inject/check/heap/regions.h"

#include <string.h>

/* Tables grow by half when four fifths full, so an entry costs 10 to 15 bytes. While all of them
 * are small they grow at a tenth, which makes searches much shorter. */
#define SPARSE_BYTES (2 << 20)
#define FIRST_CAPACITY 6
#define GRADES 32
#define NEAR_GRAINS 64

hd_region *_Atomic hd_region_leaves[HD_LEAVES];

static _Atomic size_t longest, table_bytes;

/* What one region outgrows, the next will need. */
static struct {
    hd_heap_lock lock;
    hd_entries *of_grade[GRADES];
} spares;

hd_region *hd_region_provide(uintptr_t address)
{
    uintptr_t leaf = address >> HD_REGION_BITS >> HD_LEAF_BITS;
    if (HD_UNLIKELY(leaf < HD_LEAVES && !hd_region_leaves[leaf])) {
        size_t bytes = HD_LEAF_REGIONS * sizeof(hd_region);
        hd_region *none = NULL, *made = hd_os_map(bytes);
        if (made && !atomic_compare_exchange_strong(&hd_region_leaves[leaf], &none, made))
            hd_os_unmap(made, bytes);
    }
    return hd_region_of(address);
}

static hd_entries *new_entries(uint32_t grade, uint32_t capacity)
{
    hd_heap_acquire_inner(&spares.lock);
    hd_entries *entries = spares.of_grade[grade];
    if (entries)
        spares.of_grade[grade] = entries->next_spare;
    spares.lock = 0;
    size_t bytes = capacity * sizeof(hd_entry);
    if (entries) {
        memset(entries->at, 0, bytes);
    } else {
        entries = hd_arena_allocate(sizeof *entries + bytes);
        table_bytes += bytes;
    }
    if (entries)
        *entries = (hd_entries){.capacity = capacity, .grade = grade};
    return entries;
}

static void keep_spare(hd_entries *entries)
{
    hd_heap_acquire_inner(&spares.lock);
    entries->next_spare = spares.of_grade[entries->grade];
    spares.of_grade[entries->grade] = entries;
    spares.lock = 0;
}

/* Blocks lie at even steps, and for some steps a single multiplication would bunch them. */
static inline uint32_t home_of(const hd_entries *entries, uint32_t grain)
{
    uint32_t mixed = grain * 0x9e3779b1U;
    mixed = (mixed ^ mixed >> 15) * 0x85ebca6bU;
    return (uint32_t)((uint64_t)mixed * entries->capacity >> 32);
}

static inline uint32_t after(const hd_entries *entries, uint32_t place)
{
    return place + 1 == entries->capacity ? 0 : place + 1;
}

/* Where the grain's entry is, or would go. */
static inline uint32_t place_of(const hd_entries *entries, uint32_t grain)
{
    uint32_t place = home_of(entries, grain);
    while (entries->at[place] && hd_entry_grain(entries->at[place]) != grain)
        place = after(entries, place);
    return place;
}

HD_NOINLINE static hd_entries *grow(hd_region *region)
{
    hd_entries *old = region->entries;
    hd_entries *grown = old ? new_entries(old->grade + 1, old->capacity + old->capacity / 2)
                            : new_entries(0, FIRST_CAPACITY);
    if (!grown)
        return NULL;
    for (uint32_t i = 0; old && i < old->capacity; i++) {
        if (old->at[i])
            grown->at[place_of(grown, hd_entry_grain(old->at[i]))] = old->at[i];
    }
    region->entries = grown;
    if (old)
        keep_spare(old);
    return grown;
}

static hd_entry entry_of(const hd_heap_block *block)
{
    return (hd_entry)hd_grain_of(block->start) << HD_ENTRY_OFFSET_SHIFT |
           (hd_entry)HD_MIN(block->size, HD_REGION_BYTES) << HD_ENTRY_SIZE_SHIFT |
           (hd_entry)block->site << HD_ENTRY_SITE_SHIFT |
           (hd_entry)block->family << HD_ENTRY_FAMILY_SHIFT;
}

bool hd_blocks_add(const hd_heap_block *block)
{
    hd_region *region = block->start % HD_BLOCK_GRAIN ? NULL : hd_region_of(block->start);
    if (HD_UNLIKELY(!region) && block->start % HD_BLOCK_GRAIN == 0)
        region = hd_region_provide(block->start);
    if (HD_UNLIKELY(!region))
        hd_heap_is_partial = true;
    if (!region || !hd_heap_acquire(&region->lock))
        return false;
    hd_entries *entries = region->entries;
    uint32_t twentieths = table_bytes < SPARSE_BYTES ? 2 : 16;
    if (HD_UNLIKELY(!entries || 20 * (region->count + 1) > twentieths * entries->capacity))
        entries = grow(region);
    if (HD_LIKELY(entries)) {
        hd_entry *entry = &entries->at[place_of(entries, hd_grain_of(block->start))];
        region->count += !*entry;
        if (block->size >= HD_REGION_BYTES)
            region->long_size[hd_family_is_mpi(block->family)] = block->size;
        *entry = entry_of(block);
    }
    hd_heap_release(&region->lock);
    for (size_t known = longest; block->size > known;)
        atomic_compare_exchange_weak(&longest, &known, block->size);
    if (HD_UNLIKELY(!entries))
        hd_heap_give_up("there was no memory left for its records.\nTry a smaller problem.");
    return entries != NULL;
}

/* Moves later entries back, so that no search has to pass a hole. */
static void close_gap(hd_entries *entries, uint32_t gap)
{
    for (uint32_t place = after(entries, gap); entries->at[place]; place = after(entries, place)) {
        uint32_t home = home_of(entries, hd_entry_grain(entries->at[place]));
        if (place - home >= place - gap) {
            entries->at[gap] = entries->at[place];
            gap = place;
        }
    }
    entries->at[gap] = 0;
}

static HD_ALWAYS_INLINE bool look_up(uintptr_t start, hd_heap_block *block, bool takes)
{
    hd_region *region = start % HD_BLOCK_GRAIN ? NULL : hd_region_of(start);
    if (!region || !region->entries || !hd_heap_acquire(&region->lock))
        return false;
    hd_entries *entries = region->entries;
    uint32_t place = place_of(entries, hd_grain_of(start));
    hd_entry entry = entries->at[place];
    if (entry)
        *block = hd_entry_block(region, start, entry);
    if (entry && takes) {
        close_gap(entries, place);
        region->count--;
    }
    hd_heap_release(&region->lock);
    return entry != 0;
}

bool hd_blocks_take(uintptr_t start, hd_heap_block *block)
{
    return look_up(start, block, true);
}

bool hd_blocks_find(uintptr_t start, hd_heap_block *block)
{
    return look_up(start, block, false);
}

/* The last block of the region that starts no later than `limit`. */
static bool find_last(uintptr_t limit, hd_heap_block *block)
{
    hd_region *region = hd_region_of(limit);
    if (!region || !region->entries || !hd_heap_acquire(&region->lock))
        return false;
    const hd_entries *entries = region->entries;
    hd_entry last = 0;
    for (uint32_t i = 0; region->count && i < entries->capacity; i++) {
        if (entries->at[i] > last && hd_entry_grain(entries->at[i]) <= hd_grain_of(limit))
            last = entries->at[i];
    }
    *block = hd_entry_block(region, limit, last);
    hd_heap_release(&region->lock);
    return last != 0;
}

static bool find_before(uintptr_t address, hd_heap_block *block)
{
    uintptr_t limit = address & -(uintptr_t)HD_BLOCK_GRAIN;
    for (int tries = 0; tries < NEAR_GRAINS; tries++, limit -= HD_BLOCK_GRAIN) {
        if (hd_blocks_find(limit, block))
            return true;
    }
    for (limit = address; address - limit <= longest; limit = (limit & -HD_REGION_BYTES) - 1) {
        if (find_last(limit, block))
            return true;
    }
    return false;
}

bool hd_blocks_find_around(uintptr_t address, hd_heap_block *block)
{
    /* A fault in a loop asks again and again. Inverted, so that it is no pointer to the block. */
    static _Thread_local uintptr_t latest;
    bool found = (hd_blocks_find(~latest, block) && hd_block_has(block, address)) ||
                 (find_before(address, block) && hd_block_has(block, address));
    if (found)
        latest = ~block->start;
    return found;
}
