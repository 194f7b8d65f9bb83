#include "core/job/live.h"
#include "core/os/clock.h"
#include "host/cli/run_options.h"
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

static int run(const hd_arguments *arguments)
{
    if (arguments->operand_count == 0)
        return hd_wrong_call(arguments,
                             "give a command to run, as in `heddle run mpirun -n 4 ./app`.");
    g_auto(hd_launch) launch = {.command = g_strdupv(arguments->operands),
                                .environment = g_get_environ(),
                                .run = {.command = g_strdupv(arguments->operands)},
                                .status = -1};
    g_autoptr(GError) error = NULL;
    int refusal = HD_STATUS_NOT_STARTED;
    hd_identify_run(&launch);
    if (hd_run_options_read(arguments, launch.options, &error) &&
        check_launch(&launch, &refusal, &error)) {
        hd_live_sweep(g_getenv(HD_VARIABLE_LIVE));
        launch.run.with_source = !launch.options[HD_OPTION_NO_SOURCE];
        launch.run.start_epoch_ns = hd_os_epoch_ns();
        if (hd_output_claim(&launch, &error)) {
            int lock = launch.is_rank ? -1 : hd_folder_lock(launch.folder, true);
            run_job(&launch, &error);
            close(lock);
        }
    }
    if (error)
        hd_say("%s", error->message);
    return launch.status >= 0 ? hd_child_status(&launch) : refusal;
}

const hd_command hd_command_run = {
    .name = "run",
    .usage = "[options] [--] COMMAND...",
    .summary = "Run a job, record it, and print a summary.",
    .example = "heddle run mpirun -n 4 ./app input.dat\n  srun heddle run -o app.heddle ./app",
    .options = hd_run_options,
    .wraps_command = true,
    .wrong_call_status = HD_STATUS_NOT_STARTED,
    .run = run,
};
