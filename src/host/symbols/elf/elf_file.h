/* Opening ELF files that may be anything, and finding things in them. Close with elf_end. */
#pragma once

#include "core/base/cursor.h"
#include "host/symbols/build_id.h"
#include "host/util/error.h"

#include <gelf.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Refuses all but a whole ELF file, without blocking, and keeps no descriptor.
 * The error is a clause, such as "it is not an ELF file". */
Elf *hd_elf_open(const char *path, GError **error);

/* This process's own vDSO, or NULL. */
Elf *hd_elf_open_vdso(void);

/* The build id in hexadecimal; "" when there is none. */
char *hd_elf_build_id(Elf *elf);

/* The section of that name, if the file holds its contents. `elf` may be NULL. */
Elf_Scn *hd_elf_section(Elf *elf, const char *name, GElf_Shdr *header);

/* Its bytes, as they lie in the file. Without such a section there are none, and `header` means
 * nothing. */
hd_cursor hd_elf_contents(Elf *elf, const char *name, GElf_Shdr *header);
bool hd_elf_section_has_text(Elf *elf, const char *name, const char *text);

/* What the loader would put at that address, or NULL unless all of it lies in the file. */
const uint8_t *hd_elf_loaded_bytes(Elf *elf, uint64_t address, uint64_t size);

typedef struct {
    Elf *elf;
    Elf_Data *data;
    size_t names; /* the section that holds them */
    size_t count;
} hd_elf_symbols;

/* The symbols of a section; none if it is NULL or damaged. */
hd_elf_symbols hd_elf_symbols_of(Elf *elf, Elf_Scn *section);

/* Reads a symbol and returns its name, or NULL if it has none. */
const char *hd_elf_symbol(const hd_elf_symbols *symbols, size_t index, GElf_Sym *symbol);
