#include "core/os/resource_limit.h"

#include "core/os/linux/syscall.h"

uint64_t hd_os_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    HD_SYSCALL(prlimit64, 0, resource, 0, &limit);
    return limit.rlim_cur;
}
