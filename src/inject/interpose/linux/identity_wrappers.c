/* Calls for which the monitor steps aside. Some namespaces are open only to a process with one
 * thread. And libc changes the user only of the threads that it knows, so the monitor would keep
 * the rights that the program gives up. */
#include "core/base/attributes.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"

#include <grp.h>
#include <sched.h>
#include <unistd.h>

#define WITHOUT_MONITOR(name, parameters, ...)        \
    HD_DEFINE_NEXT(name)                              \
    HD_EXPORT int name parameters                     \
    {                                                 \
        bool is_measured = hd_process_owns_segment(); \
        if (is_measured)                              \
            hd_monitor_step_aside();                  \
        int result = next_##name()(__VA_ARGS__);      \
        if (is_measured)                              \
            hd_monitor_come_back();                   \
        return result;                                \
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
