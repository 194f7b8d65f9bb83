/* Calls that the monitor would upset, so it steps aside for them. Some namespaces are open only to
 * a process with one thread, and libc aborts if a change of user fails on any thread, as it would
 * on one that lacks a capability that the caller has just taken. */
#include "core/base/attributes.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"

#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <unistd.h>

static int restart_monitor(bool was_running, int result)
{
    int kept_errno = errno;
    if (was_running)
        hd_monitor_start();
    errno = kept_errno;
    return result;
}

#define WITHOUT_MONITOR(name, parameters, ...)                             \
    HD_DEFINE_NEXT(name)                                                   \
    HD_EXPORT int name parameters                                          \
    {                                                                      \
        bool was_running = hd_process_owns_segment() && hd_monitor_stop(); \
        return restart_monitor(was_running, next_##name()(__VA_ARGS__));   \
    }

WITHOUT_MONITOR(unshare, (int flags), flags)
WITHOUT_MONITOR(setns, (int file, int kind), file, kind)
WITHOUT_MONITOR(setuid, (uid_t user), user)
WITHOUT_MONITOR(setgid, (gid_t group), group)
WITHOUT_MONITOR(seteuid, (uid_t user), user)
WITHOUT_MONITOR(setegid, (gid_t group), group)
WITHOUT_MONITOR(setreuid, (uid_t real, uid_t effective), real, effective)
WITHOUT_MONITOR(setregid, (gid_t real, gid_t effective), real, effective)
WITHOUT_MONITOR(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
WITHOUT_MONITOR(setresgid, (gid_t real, gid_t effective, gid_t saved), real, effective, saved)
WITHOUT_MONITOR(setgroups, (size_t count, const gid_t *groups), count, groups)
WITHOUT_MONITOR(initgroups, (const char *user, gid_t group), user, group)
