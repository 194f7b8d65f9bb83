#include "host/symbols/relative_source.h"

#include "core/base/classifier.h"

#include <glib.h>
#include <string.h>

static char *found_in(const char *folder, const char *file)
{
    g_autofree char *base = g_canonicalize_filename(folder, NULL);
    g_autofree char *path = g_canonicalize_filename(file, base);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static size_t leading_dots(const char *file)
{
    return g_str_has_prefix(file, "./") ? 2 : g_str_has_prefix(file, "../") ? 3 : 0;
}

char *hd_source_file_name(const char *module, const char *file)
{
    if (g_path_is_absolute(file)) {
        bool is_foreign = hd_is_users_file(file) && hd_classify_module(module) != HD_CLASS_USER &&
                          !g_file_test(file, G_FILE_TEST_EXISTS);
        return g_strconcat(is_foreign ? "." : "", file, NULL);
    }
    if (hd_classify_module(module) != HD_CLASS_USER)
        return g_strconcat(leading_dots(file) ? "" : "./", file, NULL);
    /* A program mostly lies where it was compiled, or in a build folder just below. */
    g_autofree char *beside = g_path_get_dirname(module);
    g_autofree char *above = g_build_filename(beside, "..", NULL);
    const char *const folders[] = {beside, above, "."};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        char *path = found_in(folders[i], file);
        if (path)
            return path;
    }
    while (leading_dots(file)) {
        file += leading_dots(file);
        file += strspn(file, "/");
    }
    return g_strdup(file);
}
