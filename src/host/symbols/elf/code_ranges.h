/* What an ELF file says about its code without DWARF. Each result is sorted. Where the values are
 * names, they are `const char *` that live as long as the file. */
#pragma once

#include "host/symbols/aliases.h"
#include "host/symbols/elf/elf_file.h"

/* The sized function symbols of both files, either of which may be NULL; one name for each. */
hd_ranges *hd_read_functions(Elf *elf, Elf *debug);

/* The PLT's stubs, with the names that they jump to. */
hd_ranges *hd_read_stubs(Elf *elf, const hd_ranges *functions);

/* Far quicker than hd_read_stubs, which reads all relocations. */
bool hd_may_be_stub(Elf *elf, uint64_t address);

/* The functions that .eh_frame describes, without values. */
hd_ranges *hd_read_frames(Elf *elf);
