#include "host/run/finish/supervisor.h"

#include "core/base/hash.h"
#include "core/job/live.h"
#include "host/merge/folder.h"
#include "host/run/system.h"
#include "host/util/absolute_path.h"

#include <sys/stat.h>
#include <unistd.h>

/* 0 for a process that has ended, even if it has not been waited for. */
static uint64_t hash_of_arguments(pid_t pid)
{
    gsize size = 0;
    g_autofree char *arguments = hd_arguments_of(pid, &size);
    return arguments && size ? hd_hash_bytes(1, arguments, size) : 0;
}

static struct stat status_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

bool hd_supervisor_join(const char *folder, int32_t rank, int32_t count)
{
    g_autofree char *live = hd_absolute_path(hd_live_folder(g_getenv(HD_VARIABLE_LIVE)));
    struct stat status = status_of(live);
    size_t live_size = strlen(live) + 1, size = sizeof(hd_supervisor) + live_size;
    g_autofree hd_supervisor *self = g_malloc(size);
    *self = (hd_supervisor){.count = count,
                            .pid = getpid(),
                            .arguments_hash = hash_of_arguments(getpid()),
                            .place = hd_place_here(),
                            .live_device = (uint64_t)status.st_dev,
                            .live_inode = status.st_ino};
    g_strlcpy(self->host, g_get_host_name(), sizeof self->host);
    memcpy(self->live_folder, live, live_size);
    return hd_folder_join(folder, rank, self, size);
}

hd_supervisor *hd_supervisor_read(const char *folder, int32_t rank)
{
    gsize size = 0;
    g_autofree hd_supervisor *found = hd_folder_read_joined(folder, rank, &size);
    if (!found || size <= sizeof *found || found->live_folder[size - sizeof *found - 1] != '\0')
        return NULL;
    found->host[sizeof found->host - 1] = '\0';
    found->place.boot_id[sizeof found->place.boot_id - 1] = '\0';
    return g_steal_pointer(&found);
}

bool hd_supervisor_is_seen_alive(const hd_supervisor *supervisor)
{
    return supervisor->place.pid_namespace == hd_place_here().pid_namespace &&
           supervisor->arguments_hash && supervisor->pid != getpid() &&
           hash_of_arguments(supervisor->pid) == supervisor->arguments_hash;
}

bool hd_supervisor_live_folder_is_in_sight(const hd_supervisor *supervisor)
{
    struct stat status = status_of(supervisor->live_folder);
    return (uint64_t)status.st_dev == supervisor->live_device &&
           status.st_ino == supervisor->live_inode;
}
