/* Records jobs whose owners have not asked for it, so whatever is wrong, the job runs as it does
 * bare. */
#include "core/base/string_builder.h"
#include "core/format/starter.h"
#include "host/cli/command.h"
#include "host/run/environment.h"
#include "host/run/program.h"
#include "host/run/run_child.h"
#include "host/run/run_job.h"
#include "host/util/absolute_path.h"
#include "host/util/installation.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A user who has set heddle's options means them for a `heddle run` of their own. */
static bool is_unwanted(void)
{
    for (hd_option_id id = 0; id < HD_OPTION_COUNT; id++) {
        if (g_getenv(hd_option_variable(id)))
            return true;
    }
    return g_strcmp0(g_getenv(HD_VARIABLE_SITE), "off") == 0;
}

static void leave_submitting_run(void)
{
    g_auto(GStrv) entries =
        g_strsplit_set(g_getenv("LD_PRELOAD") ? g_getenv("LD_PRELOAD") : "", ": ", -1);
    g_autoptr(GString) others = g_string_new(NULL);
    for (char **entry = entries; *entry; entry++) {
        if (**entry && !g_str_has_prefix(hd_file_name(*entry), "libheddle-"))
            g_string_append_printf(others, "%s%s", others->len ? ":" : "", *entry);
    }
    puts("unset " HD_VARIABLE_RUN_ID);
    printf(others->len ? "export LD_PRELOAD=%s\n" : "unset LD_PRELOAD%s\n", others->str);
}

/* Slurm applies these lines to the task's environment. */
static int answer_prolog(const char *folder)
{
    hd_placement placement;
    bool is_step = hd_placement_find(hd_own_variable, NULL, &placement);
    /* A step belongs to the run around it, but a batch job is no part of the one that submitted it.
     */
    if (is_step && g_getenv(HD_VARIABLE_RUN_ID))
        return HD_STATUS_OK;
    if (g_getenv(HD_VARIABLE_RUN_ID))
        leave_submitting_run();
    if (is_unwanted() || g_getenv("SLURM_PTY_PORT"))
        return HD_STATUS_OK;
    g_autoptr(GError) error = NULL;
    if (!hd_preload_check(HD_STARTER_LIBRARY, &error))
        return hd_failed(error);
    g_autofree char *starter = hd_own_library(HD_STARTER_LIBRARY), *heddle = hd_own_executable();
    const char *others = g_getenv("LD_AUDIT");
    printf("export " HD_VARIABLE_SITE_HEDDLE "=%s\nexport " HD_VARIABLE_SITE_FOLDER "=%s\n", heddle,
           folder);
    printf("export LD_AUDIT=%s%s%s\n", starter, others ? ":" : "", others ? others : "");
    return HD_STATUS_OK;
}

/* sbatch passes on the variables of a step that calls it, and the script would pass for a rank. */
static bool is_submitted_from_step(char *const *command)
{
    while (*command && strcmp(hd_file_name(*command), "slurm_script") != 0)
        command++;
    hd_placement placement;
    return *command && hd_placement_find(hd_own_variable, NULL, &placement);
}

static char *stem_of(const hd_launch *launch, const char *folder)
{
    const char *job = g_getenv("SLURM_JOB_ID"), *step = g_getenv("SLURM_STEP_ID");
    bool is_step = launch->placement.kind == HD_LAUNCHER_SLURM;
    g_autofree char *name = job ? g_strjoin(".", job, is_step ? step : NULL, NULL)
                                : g_strdup(hd_program_guess(launch->command));
    return g_build_filename(folder, hd_file_name(name), NULL);
}

/* Returns a negative number if the job has not started. */
static int record(const char *folder, char **command)
{
    g_auto(hd_launch) launch = hd_launch_of(command);
    launch.site_stem = stem_of(&launch, folder);
    g_autoptr(GError) error = NULL;
    int refusal;
    hd_launch_run(&launch, &refusal, &error);
    if (launch.child <= 0)
        return -1;
    if (error)
        hd_say("%s", error->message);
    return hd_child_status(&launch);
}

static int run_site(const hd_arguments *arguments)
{
    if (arguments->operand_count == 0 || strchr(arguments->operands[0], '\n'))
        return hd_wrong_call(
            arguments, "give the folder for the recordings, as in `heddle site /scratch/heddle`.");
    g_autofree char *folder = hd_absolute_path(arguments->operands[0]);
    char **command = arguments->operands + 1;
    if (!*command)
        return answer_prolog(folder);
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    /* An MPI's daemon would see only its own host's ranks. */
    int status = is_unwanted() || is_submitted_from_step(command) ||
                         hd_program_is_daemon(hd_file_name(*command))
                     ? -1
                     : record(folder, command);
    if (status >= 0)
        return status;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    execvp(*command, command);
    status = errno == ENOENT ? HD_STATUS_NOT_FOUND : HD_STATUS_NOT_EXECUTABLE;
    hd_say("cannot run %s: %s.\nSee whether it runs without heddle.", *command, g_strerror(errno));
    return status;
}

static const hd_command_option options[] = {{0}};

const hd_command hd_command_site = {
    .name = "site",
    .usage = "FOLDER [COMMAND...]",
    .summary = "Record every job into a folder, from Slurm's task prolog or around a command.",
    .example = "heddle site /scratch/heddle || true",
    .options = options,
    .wraps_command = true,
    .run = run_site,
};
