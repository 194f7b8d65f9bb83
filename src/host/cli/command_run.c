#include "host/cli/run_options.h"
#include "host/run/run_child.h"
#include "host/run/run_job.h"

static int run(const hd_arguments *arguments)
{
    if (arguments->operand_count == 0)
        return hd_wrong_call(arguments,
                             "give a command to run, as in `heddle run mpirun -n 4 ./app`.");
    g_auto(hd_launch) launch = hd_launch_of(arguments->operands);
    g_autoptr(GError) error = NULL;
    int refusal = HD_STATUS_NOT_STARTED;
    if (hd_run_options_read(arguments, launch.options, &error))
        hd_launch_run(&launch, &refusal, &error);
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
