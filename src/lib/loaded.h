/* The modules as the rest of libheddle sees them. Signal-safe. */
#pragma once

#include "core/unwind/module_table.h"

typedef struct {
    const hd_module *module; /* NULL if the address is in none */
    const hd_loaded_image *image;
    hd_module_index index;
} hd_loaded;

/* Notices libraries that have come and gone. */
hd_loaded hd_loaded_at(uintptr_t address);

/* Another library's constructor may call in before ours has run. */
bool hd_loaded_start(void);

#define HD_BUILD_ID_TEXT_SIZE (2 * HD_BUILD_ID_MAX + 1)
void hd_loaded_build_id(const hd_module *module, char text[HD_BUILD_ID_TEXT_SIZE]);

/* The path of one of heddle's private files, which lie in a folder beside this library. */
bool hd_loaded_private_file(const char *name, char *path, size_t capacity);
