/* Puts the run's folder back if the job has removed it, so that the ranks on other hosts have
 * somewhere to write their data. */
#include "host/run/run_output.h"

#define WATCHES_PER_LOOK 5

/* The folder must be missing at two looks, so that a removal in progress is not made to fail. */
static void watch(hd_launch *launch)
{
    static unsigned watches;
    static bool was_missing;
    /* The ranks of a large job look more seldom, to spare the file server. */
    unsigned interval =
        WATCHES_PER_LOOK + (launch->is_rank ? (unsigned)launch->placement.ranks / 64 : 0);
    if (++watches % interval != 0)
        return;
    bool is_missing = !hd_output_is_in_place(launch);
    if (is_missing && was_missing)
        hd_output_restore(launch);
    was_missing = is_missing && !was_missing;
}

const hd_run_hooks hd_hooks_output = {.watch = watch};
