/* macOS has no control groups. */
#include "core/os/cgroup.h"

#include <errno.h>

#define UNUSED __attribute__((unused))

bool hd_cgroup_find(UNUSED const char *root, UNUSED const char *controller, UNUSED hd_cgroup *group)
{
    return false;
}

bool hd_cgroup_ascend(UNUSED hd_cgroup *group)
{
    return false;
}

int hd_cgroup_read(UNUSED const hd_cgroup *group, UNUSED const char *file, UNUSED char *text,
                   UNUSED size_t capacity)
{
    return -ENOENT;
}

bool hd_cgroup_number(UNUSED const hd_cgroup *group, UNUSED const char *file,
                      UNUSED const char *key, UNUSED uint64_t *number)
{
    return false;
}
