/* The files behind a target's modules, which may have been deleted or replaced since. */
#pragma once

#include "host/attach/read/target.h"
#include "host/symbols/symbols.h"

/* Reads the module's bias and build id from the target's own memory. */
void hd_target_identify(const hd_target *target, hd_target_module *module);

hd_symbol_file *hd_target_symbols(const hd_target *target, hd_target_module *module,
                                  hd_symbols *symbols);

/* The very file that was loaded, or else what memory holds of it, which has unwind data but no
 * symbols; or NULL. Close it before the target. */
Elf *hd_target_open_elf(hd_target *target, hd_target_module *module);

bool hd_target_has_mpi(const hd_target *target);
