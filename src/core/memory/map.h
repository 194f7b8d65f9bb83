/* A hash map from a 64-bit key, such as a handle or an address, to a value of fixed size.
 * Signal-safe; the user does the locking. Adding or removing a value moves other values. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t value_size;
    uint32_t count, capacity;
    uint64_t *slots;
} hd_map;

#define HD_MAP_OF(type)            \
    {                              \
        .value_size = sizeof(type) \
    }

/* NULL if the key is absent. The two largest keys count as one. */
void *hd_map_find(const hd_map *map, uint64_t key);

/* The key's value, added as zeroes if it is absent. NULL without memory. */
void *hd_map_reach(hd_map *map, uint64_t key);

/* Removes a value that one of the above returned. */
void hd_map_remove(hd_map *map, void *value);

/* Visits all values: start with `*cursor` 0, and stop at NULL. */
void *hd_map_next(const hd_map *map, uint32_t *cursor, uint64_t *key);

/* Gives the memory back. The map can be used again. */
void hd_map_clear(hd_map *map);
