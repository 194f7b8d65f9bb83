/* Names from Mach-O symbols, and lines from a dSYM. */
#pragma once

#include "core/os/macho.h"
#include "host/symbols/reader.h"

/* NULL unless the file is Mach-O, or the module has a dSYM. */
hd_symbol_file *hd_macho_file_open(const hd_file_request *request);

/* From an image that stays loaded in this process. With NULL, the module has no names. */
hd_symbol_file *hd_macho_loaded_open(const hd_file_request *request, const hd_macho *loaded);
