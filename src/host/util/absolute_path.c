#include "host/util/absolute_path.h"

#include <glib.h>
#include <stdlib.h>

char *hd_absolute_path(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
}

char *hd_follow_link(const char *path)
{
    char *target = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    return target ? target : g_strdup(path);
}
