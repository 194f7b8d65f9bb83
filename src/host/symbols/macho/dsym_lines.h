/* Lines and inlined calls from a dSYM. libdw reads only ELF and is not made for macOS, so LLVM's
 * llvm-symbolizer reads it, in a process of its own that starts at the first question. */
#pragma once

#include "host/symbols/location.h"
#include "host/symbols/macho/macho_file.h"

typedef struct hd_dsym_lines hd_dsym_lines;

/* The path of llvm-symbolizer, or NULL. */
char *hd_symbolizer_find(void);

/* Borrows both. */
hd_dsym_lines *hd_dsym_lines_new(const hd_macho_file *dsym, GStringChunk *texts);
void hd_dsym_lines_free(hd_dsym_lines *lines);

/* Adds to `locations`, which holds the function alone. If the reader is missing or fails, says so
 * once, and adds nothing from then on. */
void hd_dsym_lines_locate(hd_dsym_lines *lines, uint64_t address, GArray *locations);
