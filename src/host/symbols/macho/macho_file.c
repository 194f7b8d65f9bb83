#include "host/symbols/macho/macho_file.h"

#include "host/symbols/build_id.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

hd_cursor hd_mapped_bytes(GMappedFile *mapping)
{
    return hd_cursor_over(g_mapped_file_get_contents(mapping), g_mapped_file_get_length(mapping));
}

GMappedFile *hd_macho_map(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return NULL;
    struct stat status;
    uint8_t start[8] = {0};
    bool is_macho = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                    read(descriptor, start, sizeof start) > 0 &&
                    hd_macho_is_recognised(hd_cursor_over(start, sizeof start));
    GMappedFile *mapping = is_macho ? g_mapped_file_new_from_fd(descriptor, FALSE, NULL) : NULL;
    close(descriptor);
    return mapping;
}

char *hd_macho_build_id(const hd_macho *macho)
{
    const uint8_t *uuid = hd_macho_uuid(macho);
    return hd_build_id_text(uuid, uuid ? HD_MACHO_UUID_BYTES : 0);
}

bool hd_macho_file_choose(hd_macho_file *file, const char *path, GMappedFile *mapping,
                          const char *build_id, GError **error)
{
    bool has_other = false;
    for (uint32_t index = 0; index < HD_MACHO_PARTS_MAX; index++) {
        hd_macho macho;
        if (!hd_macho_read_file(&macho, hd_macho_part(hd_mapped_bytes(mapping), index)))
            continue;
        g_autofree char *own = hd_macho_build_id(&macho);
        has_other = *build_id && strcmp(own, build_id) != 0;
        if (has_other)
            continue;
        if (!hd_macho_is_whole(&macho))
            break;
        *file = (hd_macho_file){g_strdup(path), g_mapped_file_ref(mapping), macho};
        return true;
    }
    return hd_fail(error, has_other ? "it has changed since it ran"
                                    : "it is cut short, or is not a 64-bit Mach-O file");
}

void hd_macho_file_clear(hd_macho_file *file)
{
    g_clear_pointer(&file->path, g_free);
    g_clear_pointer(&file->mapping, g_mapped_file_unref);
}

/* The file inside keeps its name when the module or the bundle is renamed. */
static bool try_bundle(hd_macho_file *dsym, const char *bundle, const char *build_id)
{
    g_autofree char *inside = g_build_filename(bundle, "Contents/Resources/DWARF", NULL);
    g_autoptr(GDir) folder = g_dir_open(inside, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(inside, name, NULL);
        g_autoptr(GMappedFile) mapping = hd_macho_map(path);
        if (mapping && hd_macho_file_choose(dsym, path, mapping, build_id, NULL))
            return true;
    }
    return false;
}

static bool try_folder(hd_macho_file *dsym, const char *path, const char *build_id)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *bundle = g_build_filename(path, name, NULL);
        if (g_str_has_suffix(name, ".dSYM") && try_bundle(dsym, bundle, build_id))
            return true;
    }
    return false;
}

bool hd_dsym_find(hd_macho_file *dsym, const char *module_path, const char *build_id)
{
    if (strlen(build_id) != (size_t)2 * HD_MACHO_UUID_BYTES)
        return false;
    g_autofree char *beside = g_strconcat(module_path, ".dSYM", NULL);
    const char *listed = g_getenv("HEDDLE_DEBUG_PATH");
    g_auto(GStrv) folders = g_strsplit(listed ? listed : "", ":", -1);
    bool found = try_bundle(dsym, beside, build_id);
    for (char **folder = folders; !found && *folder; folder++)
        found = try_folder(dsym, *folder, build_id);
    return found;
}
