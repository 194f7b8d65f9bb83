/* What libheddle needs from each system, beyond core/os. Signal-safe. */
#pragma once

#include "core/os/loaded_image.h"

#include <heddle/modules.h>

/* Fills in the text, data and bss ranges. */
void hd_platform_ranges(const hd_loaded_image *image, heddle_loaded_module *module);

/* An address at the top of the calling thread's own stack, if one lies in `range`; otherwise 0. */
uintptr_t hd_platform_stack_top(hd_address_range range);

/* A file's symbols, copied into memory that is never freed. */
typedef struct hd_symbol_table hd_symbol_table;

/* NULL on failure, with a clause such as "it is cut short" in `problem`. */
const hd_symbol_table *hd_platform_read_symbols(const char *path, const hd_loaded_image *image,
                                                const char **problem);

/* The function that holds this address of the file, or NULL. */
const char *hd_platform_symbol(const hd_symbol_table *table, uint64_t address);

/* Commands to which a process id is added: one that gives a prompt, and one that prints and ends.
 */
extern const char *const hd_platform_debugger[], *const hd_platform_batch_debugger[];

static inline void hd_range_widen(heddle_range *range, uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return;
    range->start = range->end && range->start < start ? range->start : start;
    range->end = range->end > end ? range->end : end;
}
