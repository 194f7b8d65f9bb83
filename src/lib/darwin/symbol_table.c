/* A Mach-O image has all its symbols in memory, and the system's libraries have no file at all. */
#include "lib/platform.h"

#include "core/memory/arena.h"
#include "core/os/darwin/macho_image.h"
#include "core/os/macho_functions.h"

#include <string.h>

struct hd_symbol_table {
    const hd_loaded_image *image;
    const char *names; /* a copy that outlives the image; NULL if that is never unloaded */
};

const hd_symbol_table *hd_platform_read_symbols(__attribute__((unused)) const char *path,
                                                const hd_loaded_image *image, const char **problem)
{
    hd_macho macho = hd_macho_of(image);
    hd_cursor names = hd_macho_symbols_of(&macho).names;
    size_t size = image->permanent ? 0 : hd_cursor_left(&names);
    hd_symbol_table *table = hd_arena_allocate(sizeof *table + size);
    if (!table) {
        *problem = "there is no memory for its symbols";
        return NULL;
    }
    *table = (hd_symbol_table){image, size ? memcpy(table + 1, names.at, size) : NULL};
    return table;
}

const char *hd_platform_symbol(const hd_symbol_table *table, uint64_t address)
{
    hd_macho macho = hd_macho_of(table->image);
    hd_address_range function =
        hd_macho_function_at(&macho, address + hd_macho_renumbering(&macho));
    const char *name = function.end ? hd_macho_name_at(&macho, function.start) : NULL;
    if (!name || !table->names)
        return name;
    return table->names + (name - (const char *)hd_macho_symbols_of(&macho).names.at);
}
