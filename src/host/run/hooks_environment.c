/* Puts heddle's library and settings into the job's environment. */
#include "core/format/launch_note.h"
#include "core/format/starter.h"
#include "host/run/environment.h"
#include "host/run/hooks.h"
#include "host/run/program.h"
#include "host/util/installation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool check(G_GNUC_UNUSED hd_launch *launch, GError **error)
{
    return hd_preload_check(HD_PRELOAD_NAME, error);
}

static bool prepare(hd_launch *launch, GError **error)
{
    if (strlen(launch->folder) >= sizeof((hd_segment_header *)NULL)->parts)
        return hd_fail(error,
                       "the path of the recording is too long.\nChoose a shorter one with -o.");
    GStrv *environment = &launch->environment;
    hd_preload(environment, HD_PRELOAD_NAME);
    g_autofree char *id = g_strdup_printf("%" PRIx64, launch->run.id);
    hd_environment_set(environment, HD_VARIABLE_RUN_ID, id);
    hd_environment_set(environment, HD_VARIABLE_PARTS, launch->folder);
    g_autofree char *found = g_find_program_in_path(hd_program_guess(launch->command));
    g_autofree char *program = found ? realpath(found, NULL) : NULL;
    hd_environment_set(environment, HD_VARIABLE_PROGRAM, program);
    /* A user's own run inside a site's job is not the site's. */
    if (launch->site_stem)
        hd_environment_set(environment, HD_VARIABLE_SITE, "on");
    else if (hd_is_in_sites_job())
        hd_environment_set(environment, HD_VARIABLE_SITE, NULL);
    /* A launch around this heddle is no step of the job inside it. */
    hd_environment_set(environment, HD_VARIABLE_LAUNCH, NULL);
    g_autofree char *world = g_strdup_printf("%" PRIx64, launch->placement.world);
    if (launch->placement.world)
        hd_environment_set(environment, HD_VARIABLE_OWN_WORLD, world);
    for (hd_option_id option = 0; option < HD_OPTION_COUNT; option++) {
        /* These are not the job's business, and a `heddle run` inside it must not inherit them. */
        bool is_own =
            option == HD_OPTION_OUTPUT || option == HD_OPTION_FORCE || option == HD_OPTION_QUIET;
        hd_environment_set(environment, hd_option_variable(option),
                           is_own ? NULL : launch->options[option]);
    }
    return true;
}

const hd_run_hooks hd_hooks_environment = {.check = check, .prepare = prepare};
