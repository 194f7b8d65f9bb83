/* macOS has no POSIX access lists. Its own kind leaves the meaning of a file's mode as it is. */
#include "host/util/access_list.h"

#include <glib.h>

bool hd_access_list_exists(G_GNUC_UNUSED int file)
{
    return false;
}

bool hd_access_list_withholds(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED mode_t right)
{
    return false;
}
