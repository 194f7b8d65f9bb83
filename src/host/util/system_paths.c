#include "host/util/system_paths.h"

#include <glib.h>

bool hd_is_systems_module(const char *path)
{
    static const char *const starts[] = {"/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/",
                                         "/sbin/",    "/lib/",      "/lib64/"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (g_str_has_prefix(path, starts[i]))
            return true;
    }
    return false;
}
