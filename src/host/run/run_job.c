#include "host/run/run_job.h"

#include "core/job/live.h"
#include "core/os/clock.h"
#include "host/merge/folder.h"
#include "host/run/program.h"
#include "host/run/run_child.h"
#include "host/run/run_ending.h"
#include "host/run/run_identity.h"
#include "host/run/run_output.h"

#include <unistd.h>

static bool check_launch(hd_launch *launch, int *status, GError **error)
{
    g_autofree char *program = hd_program_find(launch->command[0], status, error);
    if (!program || !hd_program_check(program, error))
        return false;
    for (const hd_run_hooks *const *hooks = hd_all_run_hooks; *hooks; hooks++) {
        if ((*hooks)->check && !(*hooks)->check(launch, error))
            return false;
    }
    return true;
}

static bool prepare_launch(hd_launch *launch, GError **error)
{
    for (const hd_run_hooks *const *hooks = hd_all_run_hooks; *hooks; hooks++) {
        if ((*hooks)->prepare && !(*hooks)->prepare(launch, error))
            return false;
    }
    return hd_output_furnish(launch, error);
}

static bool run_job(hd_launch *launch, GError **error)
{
    uint64_t start_ns = hd_os_now_ns();
    if (!prepare_launch(launch, error) || !hd_child_run(launch, error)) {
        /* Other ranks may have started, and the recording is theirs too. */
        if (!launch->is_rank)
            hd_output_abandon(launch);
        return false;
    }
    return hd_run_conclude(launch, hd_os_now_ns() - start_ns, error);
}

hd_launch hd_launch_of(char **command)
{
    hd_launch launch = {.command = g_strdupv(command),
                        .environment = g_get_environ(),
                        .run = {.command = g_strdupv(command)},
                        .status = -1};
    hd_identify_run(&launch);
    return launch;
}

void hd_launch_run(hd_launch *launch, int *refusal, GError **error)
{
    if (!check_launch(launch, refusal, error))
        return;
    hd_live_sweep(g_getenv(HD_VARIABLE_LIVE));
    launch->run.with_source = !launch->options[HD_OPTION_NO_SOURCE];
    launch->run.start_epoch_ns = hd_os_epoch_ns();
    if (!hd_output_claim(launch, error))
        return;
    int lock = launch->is_rank ? -1 : hd_folder_lock(launch->folder, true);
    run_job(launch, error);
    close(lock);
}
