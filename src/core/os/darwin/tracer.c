#include "core/os/tracer.h"

#include "core/base/string_builder.h"
#include "core/os/darwin/calls.h"

#include <libproc.h>
#include <unistd.h>

/* Here the program's signature and the debugger's rights decide; a process has no say. */
void hd_os_admit_tracers(__attribute__((unused)) bool admit)
{
}

bool hd_os_has_tracer(void)
{
    HD_KEEP_ERRNO;
    struct proc_bsdshortinfo info;
    return proc_pidinfo(getpid(), PROC_PIDT_SHORTBSDINFO, 0, &info, sizeof info) == sizeof info &&
           info.pbsi_flags & PROC_FLAG_TRACED;
}

/* proc_pidpath refuses a buffer that is too small for any path, and one that is too large. */
void hd_os_own_executable(char *path, unsigned capacity)
{
    HD_KEEP_ERRNO;
    char found[PROC_PIDPATHINFO_SIZE];
    hd_format_into(path, capacity, "%s",
                   proc_pidpath(getpid(), found, sizeof found) > 0 ? found : "");
}
