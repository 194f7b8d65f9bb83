#include "host/run/environment.h"

#include "host/run/system.h"
#include "host/util/installation.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void hd_environment_set(GStrv *environment, const char *name, const char *value)
{
    *environment = value ? g_environ_setenv(*environment, name, value, TRUE)
                         : g_environ_unsetenv(*environment, name);
}

bool hd_preload_check(const char *name, GError **error)
{
    g_autofree char *library = hd_own_library(name);
    if (access(library, R_OK) != 0)
        return hd_fail(
            error,
            "cannot read heddle's library %s: %s.\n"
            "Keep the installed bin and lib folders side by side. If the launcher copies "
            "its program to other hosts, put `heddle run` in front of the launcher.",
            library, g_strerror(errno));
    return !strpbrk(library, ":;") ||
           hd_fail(error,
                   "the loader cannot preload %s, since it splits paths at ':' and ';'.\n"
                   "Move heddle to a folder without them.",
                   library);
}

static void prepend(GStrv *environment, const char *name, const char *item)
{
    const char *old = g_environ_getenv(*environment, name);
    if (old && strstr(old, item))
        return;
    g_autofree char *value = g_strjoin(":", item, old && *old ? old : NULL, NULL);
    hd_environment_set(environment, name, value);
}

void hd_preload(GStrv *environment, const char *name)
{
    g_autofree char *library = hd_own_library(name), *folder = g_path_get_dirname(library);
    /* Linux's loader splits LD_PRELOAD at spaces too, but not its search path. */
    bool has_space = hd_system.search_variable && strchr(library, ' ');
    if (has_space)
        prepend(environment, hd_system.search_variable, folder);
    prepend(environment, hd_system.preload_variable, has_space ? name : library);
    /* Or a program built with AddressSanitizer would refuse to start behind a preloaded library. */
    prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
}
