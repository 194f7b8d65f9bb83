#include "host/run/finish/supervisor.h"

#include "core/job/live.h"
#include "core/os/processes.h"
#include "host/merge/folder.h"
#include "host/util/absolute_path.h"

#include <sys/stat.h>
#include <unistd.h>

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
    hd_other_process own = {0};
    hd_os_find_process(getpid(), &own);
    *self = (hd_supervisor){.count = count,
                            .pid = getpid(),
                            .birth = own.birth,
                            .namespaces = hd_own_namespaces(),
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
    found->namespaces.boot_id[sizeof found->namespaces.boot_id - 1] = '\0';
    return g_steal_pointer(&found);
}

bool hd_supervisor_is_seen_alive(const hd_supervisor *supervisor)
{
    return supervisor->namespaces.pid_namespace == hd_own_namespaces().pid_namespace &&
           supervisor->birth && supervisor->pid != getpid() &&
           hd_os_process_lives(&(hd_other_process){supervisor->pid, .birth = supervisor->birth});
}

bool hd_supervisor_live_folder_is_in_sight(const hd_supervisor *supervisor)
{
    struct stat status = status_of(supervisor->live_folder);
    return (uint64_t)status.st_dev == supervisor->live_device &&
           status.st_ino == supervisor->live_inode;
}
