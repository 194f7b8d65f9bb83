/* Opening Mach-O files that may be anything, and finding a module's dSYM. */
#pragma once

#include "core/os/macho.h"
#include "host/util/error.h"

typedef struct {
    char *path;
    GMappedFile *mapping;
    hd_macho macho;
} hd_macho_file;

/* Without blocking. NULL unless it is a regular file that starts as Mach-O does. */
GMappedFile *hd_macho_map(const char *path);
hd_cursor hd_mapped_bytes(GMappedFile *mapping);

/* Chooses the part with that build id, or for "" the first. The error is a clause. */
bool hd_macho_file_choose(hd_macho_file *file, const char *path, GMappedFile *mapping,
                          const char *build_id, GError **error);
void hd_macho_file_clear(hd_macho_file *file);

/* "" when there is none. */
char *hd_macho_build_id(const hd_macho *macho);

/* In MODULE.dSYM beside the module, or in any bundle in a folder of HEDDLE_DEBUG_PATH. */
bool hd_dsym_find(hd_macho_file *dsym, const char *module_path, const char *build_id);
