/* Finding debug data that is kept apart from its executable or library. A search sets
 * `met_passing_failure` if a file failed to open for a cause that may pass. */
#pragma once

#include "host/symbols/debuginfod.h"
#include "host/symbols/elf/elf_file.h"

#include <elfutils/libdw.h>

bool hd_elf_has_dwarf(Elf *elf);

/* The debug file of the module at `path`, or NULL. `elf` is the module, or NULL if it is gone.
 * Sets `found_at` on success. */
Elf *hd_debug_file_find(hd_debuginfod *servers, Elf *elf, const char *path, const char *build_id,
                        char **found_at, bool *met_passing_failure);

/* Finds the file into which dwz moved the shared part of `dwarf`, which was read at `path`.
 * Leaves `shared` alone if there is no such part, and returns false if it is missing. */
bool hd_debug_file_find_shared(hd_debuginfod *servers, Dwarf *dwarf, const char *path, Elf **shared,
                               bool *met_passing_failure);
