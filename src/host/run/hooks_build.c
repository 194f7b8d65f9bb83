/* Refuses the options whose code this build of heddle left out: a check that is silent for that
 * reason would look like a pass. */
#include "built_with.h"
#include "core/format/checks.h"
#include "host/run/hooks.h"

static bool refuse(const char *what, const char *feature, GError **error)
{
    return hd_fail(error, "%s is not in this build of heddle.\nUse one built with -D%s=ON.", what,
                   feature);
}

static bool check(hd_launch *launch, GError **error)
{
    unsigned checks = hd_checks_named_in(launch->options[HD_OPTION_CHECK]);
    bool wants_mpi = launch->options[HD_OPTION_TOOL] || launch->options[HD_OPTION_LOG] ||
                     checks & (HD_CHECK_MPI | HD_CHECK_HANDLE);
    if (wants_mpi && !HD_WITH_MPI)
        return refuse("MPI, which --tool, --log and --check mpi,handle need,", "HEDDLE_MPI", error);
    if (checks & HD_CHECK_MUTEX && !HD_WITH_MUTEX)
        return refuse("--check mutex", "HEDDLE_MUTEX", error);
    if (checks & (HD_CHECK_MEM | HD_CHECK_MEMINIT) && !HD_WITH_HEAP)
        return refuse("--check mem,meminit", "HEDDLE_HEAP", error);
    return true;
}

const hd_run_hooks hd_hooks_build = {.check = check};
