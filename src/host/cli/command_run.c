#include "core/format/live.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "host/cli/finish_recording.h"
#include "host/cli/program.h"
#include "host/cli/run_child.h"
#include "host/cli/run_identity.h"
#include "host/cli/run_options.h"
#include "host/cli/run_output.h"
#include "host/cli/system.h"
#include "host/merge/folder.h"
#include "host/report/summary.h"

#include <unistd.h>

#define JOINING_PATIENCE_MS 2000

static void clear_launch(hd_launch *launch)
{
    for (hd_option_id id = 0; id < HD_OPTION_COUNT; id++)
        g_free(launch->options[id]);
    g_strfreev(launch->command);
    g_strfreev(launch->environment);
    hd_run_clear(&launch->run);
    g_free(launch->output);
    g_free(launch->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_launch, clear_launch)

static bool check_launch(hd_launch *launch, int *status, GError **error)
{
    g_autofree char *program = hd_program_find(launch->command[0], status, error);
    if (!program || !hd_program_check(program, error))
        return false;
    for (const hd_step *const *step = hd_steps(); *step; step++) {
        if ((*step)->check && !(*step)->check(launch, error))
            return false;
    }
    return true;
}

static bool prepare_launch(hd_launch *launch, GError **error)
{
    for (const hd_step *const *step = hd_steps(); *step; step++) {
        if ((*step)->prepare && !(*step)->prepare(launch, error))
            return false;
    }
    return true;
}

static char *explain_empty_job(const hd_launch *launch)
{
    g_autofree char *program = g_find_program_in_path(hd_program_guess(launch->run.command));
    g_autoptr(GError) error = NULL;
    if (program && !hd_program_check(program, &error))
        return g_strdup(error->message);
    return g_strdup_printf(
        "no program was measured: only launchers and shells ran, or it was out of heddle's reach.\n"
        "A program must be linked dynamically, keep %s, and see the recording's folder.",
        hd_system.preload_variable);
}

static bool merge_and_show(hd_launch *launch, GError **error)
{
    /* The recording's own copy has the start of the first rank. */
    g_auto(hd_run) stored = {0};
    const hd_run *run = hd_run_read(launch->output, &stored, NULL) ? &stored : &launch->run;
    if (run->id != launch->run.id)
        return hd_fail(error, "another run has taken %s with --force.\nGive each run its own -o.",
                       launch->output);
    if (!run->finished) {
        g_autoptr(hd_roster) roster = hd_roster_gather(launch->folder, run->id);
        g_autofree char *notice = roster->entries->len == 0 ? explain_empty_job(launch) : NULL;
        if (!hd_finish_recording(launch->output, run, roster, notice, error))
            return false;
    }
    g_autoptr(hd_recording) recording = hd_recording_open(launch->output, error);
    if (!recording)
        return false;
    const char *error_status = launch->options[HD_OPTION_ERROR_EXITCODE];
    if (error_status && launch->status == 0 &&
        hd_findings_count_of_checks(recording->job->findings))
        launch->status = (int)g_ascii_strtoll(error_status, NULL, 10);
    if (!launch->options[HD_OPTION_QUIET])
        return hd_print_summary(recording, stderr, error);
    for (guint i = 0; i < recording->job->notices->len; i++)
        hd_say("%s", (char *)g_ptr_array_index(recording->job->notices, i));
    return true;
}

/* A rank that never comes would otherwise leave the user with no word at all. */
static void warn_if_nobody_will_merge(const hd_launch *launch)
{
    const hd_placement *placement = &launch->placement;
    if (placement->ranks == 0) {
        hd_say("%s does not say how many ranks there are, so none knows that it is the last.\n"
               "`heddle report %s` will merge them.",
               placement->launcher, launch->output);
        return;
    }
    for (int waited_ms = 0; waited_ms < JOINING_PATIENCE_MS; waited_ms += 10) {
        if (hd_folder_has_joined(launch->folder, placement->ranks - 1) ||
            access(launch->folder, F_OK) != 0)
            return;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    hd_say("this is rank 0 of %d, but the last rank has not joined %s, so it is not merged.\n"
           "Give every rank the same -o. `heddle report %s` shows what there is.",
           placement->ranks, launch->output, launch->output);
}

/* True if this heddle is the one to merge. */
static bool report_outcome(const hd_launch *launch, uint64_t wall_ns)
{
    if (!launch->is_rank || launch->status != 0)
        hd_folder_write_outcome(launch->folder,
                                (hd_outcome){launch->status, launch->is_rank ? 0 : wall_ns});
    if (!launch->is_rank)
        return true;
    /* The rank that merges may be on another host. */
    hd_live_sweep(g_getenv(HD_VARIABLE_LIVE), launch->run.id);
    const hd_placement *placement = &launch->placement;
    if (placement->ranks > 0 &&
        hd_folder_arrive(launch->folder, placement->rank, placement->ranks)) {
        hd_folder_write_outcome(launch->folder, (hd_outcome){0});
        return true;
    }
    if (placement->rank == 0 && launch->status == 0)
        warn_if_nobody_will_merge(launch);
    return false;
}

static void restore_folder(const hd_launch *launch)
{
    if (!launch->is_rank && access(launch->folder, F_OK) != 0 &&
        hd_folder_create(launch->folder, NULL))
        hd_say("%s.parts was removed during the run, so processes that had ended by then are "
               "missing.\n"
               "Point -o at a folder that the job does not clean.",
               launch->output);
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
    uint64_t wall_ns = hd_os_now_ns() - start_ns;
    restore_folder(launch);
    if (g_file_test(launch->folder, G_FILE_TEST_EXISTS) && !hd_folder_is_own(launch->folder)) {
        hd_say("%s.parts was replaced during the run and is not yours, so nothing is recorded.\n"
               "Point -o at a folder of your own.",
               launch->output);
        return true;
    }
    for (const hd_step *const *step = hd_steps(); *step; step++) {
        if ((*step)->finish)
            (*step)->finish(launch);
    }
    if (!report_outcome(launch, wall_ns))
        return true;
    int lock = launch->is_rank ? hd_folder_lock(launch->folder, true) : -1;
    bool shown = merge_and_show(launch, error);
    close(lock);
    return shown;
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
        hd_live_sweep(g_getenv(HD_VARIABLE_LIVE), 0);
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
    .order = 10,
    .usage = "[options] [--] COMMAND...",
    .summary = "Run a job, record it, and print a summary.",
    .example = "heddle run mpirun -n 4 ./app input.dat\n  srun heddle run -o app.heddle ./app",
    .options = hd_run_options,
    .wraps_command = true,
    .wrong_call_status = HD_STATUS_NOT_STARTED,
    .run = run,
};
