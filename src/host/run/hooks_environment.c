/* Puts heddle's library and settings into the job's environment. */
#include "core/format/launch_note.h"
#include "host/run/hooks.h"
#include "host/run/system.h"
#include "host/util/installation.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool check(G_GNUC_UNUSED hd_launch *launch, GError **error)
{
    g_autofree char *library = hd_own_library(HD_PRELOAD_NAME);
    if (access(library, R_OK) != 0)
        return hd_fail(error,
                       "cannot read heddle's library %s: %s.\n"
                       "Keep the installed bin and lib folders side by side.",
                       library, g_strerror(errno));
    if (strpbrk(library, ":;"))
        return hd_fail(error,
                       "the loader cannot preload %s, since it splits paths at ':' and ';'.\n"
                       "Move heddle to a folder without them.",
                       library);
    return true;
}

static void set(hd_launch *launch, const char *name, const char *value)
{
    launch->environment = g_environ_setenv(launch->environment, name, value, TRUE);
}

static void prepend(hd_launch *launch, const char *name, const char *item)
{
    const char *old = g_environ_getenv(launch->environment, name);
    if (old && strstr(old, item))
        return;
    g_autofree char *value = old && *old ? g_strconcat(item, ":", old, NULL) : g_strdup(item);
    set(launch, name, value);
}

static void preload(hd_launch *launch, const char *name)
{
    g_autofree char *library = hd_own_library(name);
    /* Linux's loader splits LD_PRELOAD at spaces too, but not its search path. */
    bool has_space = hd_system.search_variable && strchr(library, ' ');
    if (has_space) {
        g_autofree char *folder = g_path_get_dirname(library);
        prepend(launch, hd_system.search_variable, folder);
    }
    prepend(launch, hd_system.preload_variable, has_space ? name : library);
}

static void preload_all(hd_launch *launch)
{
    preload(launch, HD_PRELOAD_NAME);
    if (hd_system.kernel_calls_library && !hd_system.ticks_see_kernel())
        preload(launch, hd_system.kernel_calls_library);
    /* Or a program built with AddressSanitizer would refuse to start behind a preloaded library. */
    prepend(launch, "ASAN_OPTIONS", "verify_asan_link_order=0");
}

/* A launch around this heddle is no step of the job inside it. */
static void start_without_launch(hd_launch *launch)
{
    launch->environment = g_environ_unsetenv(launch->environment, HD_VARIABLE_LAUNCH);
    g_autofree char *world = g_strdup_printf("%" PRIx64, launch->placement.world);
    if (launch->placement.world)
        set(launch, HD_VARIABLE_OWN_WORLD, world);
}

static bool prepare(hd_launch *launch, GError **error)
{
    if (strlen(launch->folder) >= sizeof((hd_segment_header *)NULL)->parts)
        return hd_fail(error,
                       "the path of the recording is too long.\nChoose a shorter one with -o.");
    preload_all(launch);
    g_autofree char *id = g_strdup_printf("%" PRIx64, launch->run.id);
    set(launch, HD_VARIABLE_RUN_ID, id);
    set(launch, HD_VARIABLE_PARTS, launch->folder);
    start_without_launch(launch);
    for (hd_option_id option = 0; option < HD_OPTION_COUNT; option++) {
        /* These are not the job's business, and a `heddle run` inside it must not inherit them. */
        bool is_own =
            option == HD_OPTION_OUTPUT || option == HD_OPTION_FORCE || option == HD_OPTION_QUIET;
        if (launch->options[option] && !is_own)
            set(launch, hd_option_variable(option), launch->options[option]);
        else
            launch->environment =
                g_environ_unsetenv(launch->environment, hd_option_variable(option));
    }
    return true;
}

const hd_run_hooks hd_hooks_environment = {.check = check, .prepare = prepare};
