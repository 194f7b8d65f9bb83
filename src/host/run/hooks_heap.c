/* Puts the allocator's names ahead of everything else, for the checks that need them. */
#include "core/format/checks.h"
#include "host/run/hooks.h"
#include "host/util/installation.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libheddle-heap.so"

static bool is_wanted(const hd_launch *launch)
{
    return hd_checks_in(launch->options[HD_OPTION_CHECK]) & (HD_CHECK_MEM | HD_CHECK_MEMINIT);
}

static bool check(hd_launch *launch, GError **error)
{
    g_autofree char *library = hd_own_library(LIBRARY_NAME);
    return !is_wanted(launch) || access(library, R_OK) == 0 ||
           hd_fail(error,
                   "cannot read heddle's library %s: %s.\n"
                   "Keep the installed bin and lib folders side by side.",
                   library, g_strerror(errno));
}

static bool prepare(hd_launch *launch, G_GNUC_UNUSED GError **error)
{
    g_autofree char *library = hd_own_library(LIBRARY_NAME);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    /* A folder with a space is on the search path already. */
    if (is_wanted(launch))
        g_strv_builder_add(kept, strchr(library, ' ') ? LIBRARY_NAME : library);
    /* An outer run may have left its own copy. */
    g_auto(GStrv) old = g_strsplit(g_environ_getenv(launch->environment, "LD_PRELOAD"), ":", -1);
    for (char **item = old; *item; item++) {
        if (!g_str_has_suffix(*item, LIBRARY_NAME))
            g_strv_builder_add(kept, *item);
    }
    g_auto(GStrv) items = g_strv_builder_end(kept);
    g_autofree char *preload = g_strjoinv(":", items);
    launch->environment = g_environ_setenv(launch->environment, "LD_PRELOAD", preload, TRUE);
    return true;
}

const hd_run_hooks hd_hooks_heap = {.check = check, .prepare = prepare};
