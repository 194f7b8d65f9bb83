/* Linear probing. A slot is the key's tag, which is never 0, and then the value. */
#include "core/memory/map.h"

#include "core/os/memory.h"

#include <stdbool.h>
#include <string.h>

#define FIRST_CAPACITY 64

static size_t slot_words(const hd_map *map)
{
    return 1 + (map->value_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static size_t mapped_bytes(const hd_map *map)
{
    return map->capacity * slot_words(map) * sizeof(uint64_t);
}

static uint64_t *slot_at(const hd_map *map, uint32_t index)
{
    return map->slots + (index & (map->capacity - 1)) * slot_words(map);
}

static uint64_t tag_of(uint64_t key)
{
    return key == UINT64_MAX ? 1 : ~key;
}

static uint32_t home_of(uint64_t tag)
{
    return (uint32_t)((tag ^ tag >> 32) * 0x9e3779b97f4a7c15ULL >> 32);
}

static uint64_t *claim_slot(hd_map *map, uint64_t tag)
{
    uint32_t index = home_of(tag);
    while (*slot_at(map, index))
        index++;
    *slot_at(map, index) = tag;
    map->count++;
    return slot_at(map, index);
}

static bool grow(hd_map *map)
{
    hd_map larger = {.value_size = map->value_size,
                     .capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY};
    larger.slots = larger.capacity ? hd_os_map(mapped_bytes(&larger)) : NULL;
    if (!larger.slots)
        return false;
    for (uint32_t i = 0; i < map->capacity; i++) {
        const uint64_t *slot = slot_at(map, i);
        if (*slot)
            memcpy(claim_slot(&larger, *slot) + 1, slot + 1, map->value_size);
    }
    hd_map_clear(map);
    *map = larger;
    return true;
}

void *hd_map_find(const hd_map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    for (uint32_t index = home_of(tag_of(key)); *slot_at(map, index); index++)
        if (*slot_at(map, index) == tag_of(key))
            return slot_at(map, index) + 1;
    return NULL;
}

void *hd_map_reach(hd_map *map, uint64_t key)
{
    void *value = hd_map_find(map, key);
    if (value || (map->count >= map->capacity / 2 && !grow(map)))
        return value;
    return memset(claim_slot(map, tag_of(key)) + 1, 0, map->value_size);
}

void hd_map_remove(hd_map *map, void *value)
{
    uint32_t mask = map->capacity - 1;
    uint32_t hole = (uint32_t)((uint64_t *)value - map->slots) / (uint32_t)slot_words(map);
    for (uint32_t index = hole + 1; *slot_at(map, index); index++) {
        uint32_t from_home = (index - home_of(*slot_at(map, index))) & mask;
        if (from_home >= index - hole) {
            memcpy(slot_at(map, hole), slot_at(map, index), slot_words(map) * sizeof(uint64_t));
            hole = index;
        }
    }
    *slot_at(map, hole) = 0;
    map->count--;
}

void *hd_map_next(const hd_map *map, uint32_t *cursor, uint64_t *key)
{
    while (*cursor < map->capacity) {
        uint64_t *slot = slot_at(map, (*cursor)++);
        if (*slot) {
            *key = ~*slot;
            return slot + 1;
        }
    }
    return NULL;
}

void hd_map_clear(hd_map *map)
{
    if (map->slots)
        hd_os_unmap(map->slots, mapped_bytes(map));
    *map = (hd_map){.value_size = map->value_size};
}
