/* From an address to its functions and lines, by DWARF. A unit is indexed when first needed. */
#pragma once

#include "host/symbols/ranges.h"
#include "host/symbols/symbols.h"

#include <elfutils/libdw.h>

typedef struct hd_source_map hd_source_map;

/* Borrows all three. `functions` is from hd_read_functions; `texts` receives names and paths. */
hd_source_map *hd_source_map_new(Dwarf *dwarf, const hd_ranges *functions, GStringChunk *texts);
void hd_source_map_free(hd_source_map *map);

/* Adds what DWARF knows to `locations`, which holds one entry, with a NULL function. */
void hd_source_map_locate(hd_source_map *map, uint64_t address, GArray *locations);

/* DW_AT_producer of the unit that holds `address`, or NULL. */
const char *hd_source_map_producer(hd_source_map *map, uint64_t address);
