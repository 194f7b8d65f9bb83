#include "host/run/run_ending.h"

#include "core/format/checks.h"
#include "core/format/starter.h"
#include "core/job/snapshot_request.h"
#include "host/merge/folder.h"
#include "host/report/summary.h"
#include "host/run/finish/finish_recording.h"
#include "host/run/finish/open_recording.h"
#include "host/run/program.h"
#include "host/run/run_output.h"
#include "host/run/system.h"
#include "host/util/installation.h"
#include "host/util/values.h"

#include <unistd.h>

#define JOINING_PATIENCE_MS 2000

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

/* NULL unless containers were started, and heddle got into none. */
static char *explain_closed_container(const hd_launch *launch)
{
    int32_t least_glibc;
    if (!hd_note_read(launch->folder, HD_FILE_CONTAINER, &least_glibc, sizeof least_glibc) ||
        hd_folder_has_mark(launch->folder, HD_MARK_ENTERED))
        return NULL;
    g_autofree char *libraries = hd_own_library("."), *recording = hd_recording_of(launch->folder);
    g_autofree char *beside = g_path_get_dirname(recording);
    g_autofree char *binds = g_strjoin(",", libraries, beside, NULL);
    g_autofree char *words = hd_shell_words((char *[]){binds, NULL});
    return g_strdup_printf("nothing in the container was measured.\nGive it `--bind %s`, and no "
                           "--cleanenv. Its program must be linked dynamically, and it must have "
                           "glibc 2.%d or later%s; musl will not do.",
                           words, least_glibc,
                           least_glibc < HD_FIRST_GLIBC_IN_ONE_PART ? ", with libdl and libpthread"
                                                                    : "");
}

/* Returns whether that has changed the status. */
static bool fail_for_checks(hd_launch *launch)
{
    const char *status = launch->options[HD_OPTION_ERROR_EXITCODE];
    if (!status || launch->status != 0)
        return false;
    launch->status = (int)g_ascii_strtoll(status, NULL, 10);
    return launch->status != 0;
}

/* A script must not take a job whose checks nobody has read for a clean one. */
static void fail_for_unread_checks(hd_launch *launch, GError **error)
{
    if (!hd_checks_in(launch->options[HD_OPTION_CHECK]) || !fail_for_checks(launch))
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    hd_fail(error,
            "%s\nThe exit status is %d, since the checks' results could not be read in full.",
            cause ? cause->message : "the recording lacks some of the job's data.", launch->status);
}

/* A recording that cannot be written is still shown, from a snapshot; `error` is then set too. */
static hd_recording *merge(const hd_launch *launch, const char *known_gaps, hd_coverage *coverage,
                           GError **error)
{
    /* The recording's own copy has the start of the first rank. */
    g_auto(hd_run) stored = {0};
    const hd_run *run = hd_run_read(launch->output, &stored, NULL) ? &stored : &launch->run;
    if (run->id != launch->run.id) {
        hd_output_fail_as_taken(launch, error);
        return NULL;
    }
    /* A `heddle merge --force` during the run has kept the folder, and is made good now. */
    if (run->finished && !hd_folder_has_mark(launch->folder, HD_MARK_KEPT))
        return hd_recording_open(launch->output, error);
    stored.finished = false;
    g_autoptr(hd_checkpoint_index) checkpoints =
        hd_checkpoint_index_gather(launch->folder, run->id);
    /* The mark lets any host finish the recording, so all data must be in the folder by then. */
    if (!checkpoints->has_unsaved)
        hd_folder_mark(launch->folder, HD_MARK_OVER);
    if (checkpoints->entries->len == 0 && launch->site_stem) {
        hd_output_abandon(launch);
        return NULL;
    }
    g_autofree char *notice = explain_closed_container(launch);
    if (!notice)
        notice = checkpoints->entries->len == 0 ? explain_empty_job(launch) : g_strdup(known_gaps);
    return hd_finish_recording(launch->output, run, checkpoints, notice, coverage, error)
               ? hd_recording_open(launch->output, error)
               : hd_open_snapshot(launch->output, run, checkpoints, notice, coverage, NULL);
}

static void show(const hd_launch *launch, hd_recording *recording, GError **error)
{
    if (!launch->options[HD_OPTION_QUIET])
        hd_print_summary(recording, stderr, *error ? NULL : error);
    for (guint i = 0; launch->options[HD_OPTION_QUIET] && i < recording->job->notices->len; i++)
        hd_say("%s", (char *)g_ptr_array_index(recording->job->notices, i));
}

static void merge_and_show(hd_launch *launch, const char *known_gaps, GError **error)
{
    int lock = launch->is_rank ? hd_folder_lock(launch->folder, true) : -1;
    hd_coverage coverage = {0};
    g_autoptr(hd_recording) recording = merge(launch, known_gaps, &coverage, error);
    close(lock);
    if (!recording) {
        fail_for_unread_checks(launch, error);
        return;
    }
    bool has_faults = hd_findings_count_of_checks(recording->job->findings);
    if (has_faults)
        fail_for_checks(launch);
    /* Rank 0 says what to set, and the others speak only of their own failure. */
    if (!coverage.is_stray || has_faults || launch->status != 0)
        show(launch, recording, error);
    if (coverage.lacks_data)
        fail_for_unread_checks(launch, error);
}

/* A rank that never comes would otherwise leave the user with no word at all. */
static bool another_will_merge(const hd_launch *launch, GError **error)
{
    const hd_placement *placement = &launch->placement;
    if (placement->ranks == 0)
        return hd_fail(
            error,
            "%s does not say how many ranks there are, so none knows that it is the last.\n"
            "`heddle report %s` shows them. Next time, set " HD_VARIABLE_RANKS " to their number.",
            placement->launcher, launch->output);
    for (int waited_ms = 0; waited_ms < JOINING_PATIENCE_MS; waited_ms += 10) {
        if (hd_folder_has_joined(launch->folder, placement->ranks - 1) ||
            access(launch->folder, F_OK) != 0)
            return true;
        g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
    return hd_fail(
        error,
        "this is rank 0 of %d, but the last rank has not joined %s, so it is not merged.\n"
        "Give every rank the same -o%s. `heddle report %s` shows what there is.",
        placement->ranks, launch->output,
        placement->world ? "" : ", and set " HD_VARIABLE_JOB " to any text that names the launch",
        launch->output);
}

static bool is_last_rank(const hd_launch *launch, GError **error)
{
    const hd_placement *placement = &launch->placement;
    if (launch->status != 0)
        hd_folder_write_outcome(launch->folder, (hd_outcome){.exit_status = launch->status});
    /* The rank that merges may be on another host. */
    hd_checkpoint_index_save(launch->folder, launch->run.id);
    g_autoptr(GError) cause = NULL;
    if (placement->ranks > 0 &&
        hd_folder_arrive(launch->folder, placement->rank, placement->ranks, &cause))
        return true;
    if (cause)
        return hd_fail(error,
                       "rank %d %s, so no rank will merge the job.\n"
                       "The data is kept. Once that is cured, run `heddle merge --force %s`.",
                       placement->rank, cause->message, launch->output);
    /* After a removal, the ranks join anew only as they end, and one of them has said so. */
    if (placement->rank == 0 && launch->status == 0 &&
        !hd_folder_has_mark(launch->folder, HD_MARK_RESTORED))
        another_will_merge(launch, error);
    return false;
}

bool hd_run_conclude(hd_launch *launch, uint64_t wall_ns, GError **error)
{
    if (hd_output_recover(launch, error)) {
        for (const hd_run_hooks *const *hooks = hd_all_run_hooks; *hooks; hooks++) {
            if ((*hooks)->finish)
                (*hooks)->finish(launch);
        }
        if (!launch->is_rank || is_last_rank(launch, error)) {
            hd_folder_write_outcome(launch->folder,
                                    (hd_outcome){launch->status, launch->is_rank ? 0 : wall_ns});
            merge_and_show(launch, NULL, error);
            return !*error;
        }
    }
    if (*error)
        fail_for_unread_checks(launch, error);
    return !*error;
}

bool hd_period_conclude(hd_launch *launch, const char *known_gaps, GError **error)
{
    merge_and_show(launch, known_gaps, error);
    return !*error;
}
