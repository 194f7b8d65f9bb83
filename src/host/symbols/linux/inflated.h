/* A copy in memory of a file's compressed debug sections, inflated. libdw would do that itself, but
 * with zlib, which takes three times as long, and for sections that names and lines never need. */
#pragma once

#include "host/symbols/elf/elf_file.h"

typedef struct hd_inflated hd_inflated;

/* NULL if there is nothing to inflate or no room for it; libdw can then read `elf` itself, which
 * must outlive the copy. A damaged section is left out. */
hd_inflated *hd_inflated_new(Elf *elf);
void hd_inflated_free(hd_inflated *copy);

/* For dwarf_begin_elf. It belongs to the copy. */
Elf *hd_inflated_elf(const hd_inflated *copy);

/* The lists of variables' locations read as empty until this is called. */
void hd_inflated_add_locations(hd_inflated *copy);
