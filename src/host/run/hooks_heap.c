/* Puts the allocator's names ahead of everything else, for the checks that need them. */
#include "core/format/checks.h"
#include "host/run/environment.h"
#include "host/run/hooks.h"

#define LIBRARY_NAME "libheddle-heap.so"

static bool is_wanted(const hd_launch *launch)
{
    return hd_checks_in(launch->options[HD_OPTION_CHECK]) & (HD_CHECK_MEM | HD_CHECK_MEMINIT);
}

static bool check(hd_launch *launch, GError **error)
{
    return !is_wanted(launch) || hd_preload_check(LIBRARY_NAME, error);
}

static bool prepare(hd_launch *launch, G_GNUC_UNUSED GError **error)
{
    /* An outer run may have left its own copy. The loader splits the list at spaces too. */
    g_autoptr(GRegex) own =
        g_regex_new("[^: ]*\\Q" LIBRARY_NAME "\\E(:| |$)", G_REGEX_RAW, 0, NULL);
    g_autofree char *preload = g_regex_replace_literal(
        own, g_environ_getenv(launch->environment, "LD_PRELOAD"), -1, 0, "", 0, NULL);
    hd_environment_set(&launch->environment, "LD_PRELOAD", preload);
    if (is_wanted(launch))
        hd_preload(&launch->environment, LIBRARY_NAME);
    return true;
}

const hd_run_hooks hd_hooks_heap = {.check = check, .prepare = prepare};
