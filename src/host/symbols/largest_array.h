/* The array that takes most of a stack frame, by DWARF. */
#pragma once

#include "host/symbols/symbols.h"

typedef struct {
    const char *name; /* NULL if none is known; it lives as long as the hd_symbols */
    uint32_t line;
} hd_local_array;

/* For the function that holds `address`: the array of a fixed size that takes over half of
 * `frame_bytes`, or else its only array whose size is set as it runs. */
hd_local_array hd_largest_array(hd_symbol_file *file, uint64_t address, uint64_t frame_bytes);
