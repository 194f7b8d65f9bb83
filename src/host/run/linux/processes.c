#include "host/run/processes.h"

#include "host/util/reading.h"

#include <sys/stat.h>

/* The kernel gives its first namespaces these numbers (include/linux/proc_ns.h). All others lie
 * inside them. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define FIRST_USER_NAMESPACE 0xEFFFFFFDU

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

hd_place hd_place_here(void)
{
    hd_place here = {.pid_namespace = inode_of("/proc/self/ns/pid"),
                     .user_namespace = inode_of("/proc/self/ns/user")};
    g_autofree char *boot_id = NULL;
    if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL))
        g_strlcpy(here.boot_id, g_strstrip(boot_id), sizeof here.boot_id);
    return here;
}

bool hd_place_is_in_sight(const hd_place *place)
{
    hd_place here = hd_place_here();
    return *here.boot_id && strcmp(here.boot_id, place->boot_id) == 0 &&
           (here.pid_namespace == place->pid_namespace ||
            here.pid_namespace == FIRST_PID_NAMESPACE) &&
           (here.user_namespace == place->user_namespace ||
            here.user_namespace == FIRST_USER_NAMESPACE);
}

/* The other errors are those of a process that has ended or is another user's. */
static bool is_own_failure(const GError *error)
{
    return error->code == G_FILE_ERROR_IO || error->code == G_FILE_ERROR_NOMEM ||
           error->code == G_FILE_ERROR_MFILE || error->code == G_FILE_ERROR_NFILE;
}

pid_t hd_find_by_variable(const char *setting)
{
    g_autoptr(GPtrArray) names = hd_read_folder("/proc", NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = g_ptr_array_index(names, i);
        if (!g_ascii_isdigit(*name))
            continue;
        g_autofree char *path = g_build_filename("/proc", name, "environ", NULL), *list = NULL;
        g_autoptr(GError) error = NULL;
        gsize size;
        if (g_file_get_contents(path, &list, &size, &error) && hd_texts_hold(list, size, setting))
            return (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (error && is_own_failure(error))
            return -1;
    }
    return names ? 0 : -1;
}
