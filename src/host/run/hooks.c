#include "host/run/hooks.h"

#define HD_ENTRY(name) extern const hd_run_hooks name;
#include "registry/hooks.inc"
#undef HD_ENTRY

#define HD_ENTRY(name) &(name),
const hd_run_hooks *const hd_all_run_hooks[] = {
#include "registry/hooks.inc" // NOLINT(readability-duplicate-include)
    NULL};

void hd_launch_clear(hd_launch *launch)
{
    for (hd_option_id id = 0; id < HD_OPTION_COUNT; id++)
        g_free(launch->options[id]);
    g_strfreev(launch->command);
    g_strfreev(launch->environment);
    hd_run_clear(&launch->run);
    g_free(launch->site_stem);
    g_free(launch->output);
    g_free(launch->folder);
}
