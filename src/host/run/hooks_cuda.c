/* Asks the CUDA driver and NVTX to load heddle's bridge, should the job ever start them. */
#include "built_with.h"
#include "core/format/cuda.h"
#include "host/run/environment.h"
#include "host/run/hooks.h"
#include "host/util/installation.h"

/* A variable that names another tool is left as it is. */
static void offer_bridge(hd_launch *launch, const char *variable)
{
    const char *old = g_environ_getenv(launch->environment, variable);
    g_autofree char *bridge = hd_own_library(HD_CUDA_BRIDGE_NAME);
    if (HD_WITH_CUDA && (!old || !*old || g_str_has_suffix(old, HD_CUDA_BRIDGE_NAME)))
        hd_environment_set(&launch->environment, variable, bridge);
}

static bool prepare(hd_launch *launch, G_GNUC_UNUSED GError **error)
{
    offer_bridge(launch, HD_VARIABLE_CUDA_TOOL);
    offer_bridge(launch, HD_VARIABLE_NVTX_TOOL);
    if (launch->options[HD_OPTION_CUDA_SYNC])
        hd_environment_set(&launch->environment, HD_VARIABLE_CUDA_BLOCKING, "1");
    return true;
}

const hd_run_hooks hd_hooks_cuda = {.prepare = prepare};
