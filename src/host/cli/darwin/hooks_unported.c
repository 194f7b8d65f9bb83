/* Refuses the options of `heddle run` whose features are not written for macOS. */
#include "host/cli/run_options.h"
#include "host/run/hooks.h"

static bool check(hd_launch *launch, GError **error)
{
    static const bool is_ported[HD_OPTION_COUNT] = {
        [HD_OPTION_OUTPUT] = true,    [HD_OPTION_FORCE] = true, [HD_OPTION_RATE] = true,
        [HD_OPTION_NO_SOURCE] = true, [HD_OPTION_QUIET] = true, [HD_OPTION_CHECKPOINT] = true,
        [HD_OPTION_ON_ERROR] = true};
    for (hd_option_id id = 0; id < HD_OPTION_COUNT; id++) {
        if (launch->options[id] && !is_ported[id])
            return hd_fail(
                error,
                "--%s is not available on macOS.\nLeave it and %s out, or run the job on Linux.",
                hd_run_options[id].name, hd_option_variable(id));
    }
    return true;
}

const hd_run_hooks hd_hooks_unported = {.check = check};
