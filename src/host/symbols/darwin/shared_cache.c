/* Most of the system's libraries have no files. They are in the shared cache, which every process
 * maps, so their symbols are read from this process's own copy. */
#include "host/symbols/macho/macho_file.h"
#include "host/symbols/macho/macho_reader.h"

#include <dlfcn.h>
#include <mach-o/dyld.h>
#include <string.h>
#include <unistd.h>

static bool find_loaded(const char *build_id, hd_macho *macho)
{
    for (uint32_t i = 0; i < _dyld_image_count(); i++) {
        const void *header = _dyld_get_image_header(i);
        if (!header || !hd_macho_read_loaded(macho, header, (uintptr_t)header))
            continue;
        g_autofree char *own = hd_macho_build_id(macho);
        if (macho->in_shared_cache && strcmp(own, build_id) == 0)
            return true;
    }
    return false;
}

hd_symbol_file *hd_system_file_open(const hd_file_request *request)
{
    bool is_cached = _dyld_shared_cache_contains_path(request->path);
    hd_macho macho;
    if (is_cached &&
        (find_loaded(request->build_id, &macho) ||
         (dlopen(request->path, RTLD_LAZY | RTLD_LOCAL) && find_loaded(request->build_id, &macho))))
        return hd_macho_loaded_open(request, &macho);
    hd_symbol_file *file = hd_macho_loaded_open(request, NULL);
    hd_symbol_file_give_up(file, is_cached ? "it is of another version of macOS"
                                 : access(request->readable_path, F_OK) != 0
                                     ? "it is gone"
                                     : "it is not a Mach-O file that can be read");
    return file;
}
