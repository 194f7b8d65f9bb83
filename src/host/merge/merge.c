#include "host/merge/merge.h"

#include "core/job/live.h"
#include "core/job/snapshot_request.h"
#include "host/merge/folder.h"
#include "host/merge/launches.h"
#include "host/merge/parts.h"
#include "host/merge/passes.h"
#include "host/model/job_step.h"
#include "host/util/progress.h"
#include "host/util/reading.h"

#define PASSES 2

static hd_job_frame list_processes(hd_job *job, const hd_run *run,
                                   const hd_checkpoint_index *checkpoints)
{
    const hd_index_entry *const *entries =
        (const hd_index_entry *const *)checkpoints->entries->pdata;
    hd_job_frame frame = {.start_epoch_ns = run->start_epoch_ns,
                          .has_ranks =
                              checkpoints->entries->len > 0 && entries[0]->rank != HD_NO_RANK};
    for (guint i = 0; i < checkpoints->entries->len; i++) {
        hd_process process = hd_process_of(entries[i], &frame);
        process.host = g_string_chunk_insert_const(job->texts, process.host);
        process.program = g_string_chunk_insert_const(job->texts, process.program);
        g_array_append_val(job->processes, process);
        job->ranks = MAX(job->ranks, MAX(entries[i]->ranks, process.rank + 1));
        job->wall_ns = MAX(job->wall_ns, process.end_ns);
    }
    return frame;
}

/* The leader sends a frame for each step, and then nothing. The paths last through all steps. */
static void help(hd_workers *workers)
{
    g_autoptr(hd_job) job = hd_job_new();
    g_autoptr(hd_naming) naming = hd_naming_new(job, NULL);
    for (;;) {
        g_autoptr(GByteArray) orders = hd_workers_broadcast(workers, NULL);
        if (orders->len == 0)
            return;
        const hd_job_frame *frame = (const hd_job_frame *)orders->data;
        g_auto(hd_plan) plan = hd_plan_deal(workers, NULL);
        job->ranks = frame->ranks;
        job->wall_ns = frame->wall_ns;
        hd_merge merge = {.job = job, .naming = naming};
        hd_passes_run(&merge, workers, &plan, NULL, frame);
        g_clear_error(&merge.failure);
    }
}

const hd_task hd_task_merge = {"merge", help};

static void lead(hd_merge *merge, hd_workers *workers, const hd_checkpoint_index *checkpoints,
                 hd_job_frame frame, hd_gaps *gaps)
{
    frame.ranks = merge->job->ranks;
    frame.wall_ns = merge->job->wall_ns;
    g_autoptr(GByteArray) orders = g_byte_array_new();
    HD_BUFFER_PUT(orders, frame);
    g_byte_array_unref(hd_workers_broadcast(workers, orders));
    g_auto(hd_plan) plan = hd_plan_deal(workers, checkpoints);
    hd_passes_run(merge, workers, &plan, gaps, &frame);
}

/* When a death or a verdict had every process save its data, if that is what ended the step. */
static uint64_t collapse_epoch_ns(const hd_merge *merge)
{
    hd_snapshot_request call = {0};
    hd_note_read(merge->folder, HD_FILE_REQUEST, &call, sizeof call);
    bool is_collapse =
        (call.reason == HD_REQUEST_DEATH || call.reason == HD_REQUEST_END) &&
        (merge->launch == HD_ALL_LAUNCHES || hd_snapshot_request_reaches(call, merge->launch));
    uint64_t end_epoch_ns = merge->job->start_epoch_ns + merge->job->wall_ns;
    return is_collapse && call.token + HD_AFTERMATH_NS > end_epoch_ns ? call.token : UINT64_MAX;
}

/* The part of a checkpoint index that is one step's. Release its entries with g_ptr_array_unref. */
static hd_checkpoint_index checkpoints_of_step(const hd_checkpoint_index *whole,
                                               const hd_job_step *step)
{
    hd_checkpoint_index checkpoints = *whole;
    checkpoints.entries = g_ptr_array_sized_new(step->processes);
    for (uint32_t i = 0; i < step->processes; i++)
        g_ptr_array_add(checkpoints.entries, whole->entries->pdata[step->first_process + i]);
    checkpoints.unreadable = 0;
    if (step->exit_status != HD_EXIT_UNKNOWN)
        checkpoints.state = HD_JOB_OVER;
    return checkpoints;
}

/* Moves the figures, findings and notices out of `merged`, which hd_job_of_step made. */
static void take_step_results(hd_job *job, uint32_t number, hd_job *merged)
{
    hd_job_step *step = hd_job_step_at(job, number);
    for (guint i = 0; i < merged->processes->len; i++) {
        hd_process *process = &g_array_index(job->processes, hd_process, step->first_process + i);
        *process = g_array_index(merged->processes, hd_process, i);
        process->start_ns += step->start_ns;
        process->end_ns += step->start_ns;
    }
    hd_costs_add_all(job->costs, merged->costs);
    for (guint i = 0; i < merged->findings->len; i++)
        ((hd_finding *)merged->findings->pdata[i])->step = number;
    g_ptr_array_extend_and_steal(job->findings, merged->findings);
    merged->findings = hd_findings_new();
    for (guint i = 0; i < merged->notices->len; i++)
        g_ptr_array_add(step->notices, g_strdup(merged->notices->pdata[i]));
}

static void lead_step(hd_merge *whole, hd_workers *workers, const hd_checkpoint_index *all,
                      uint32_t number, hd_coverage *coverage)
{
    const hd_job_step *step = hd_job_step_at(whole->job, number);
    hd_checkpoint_index checkpoints = checkpoints_of_step(all, step);
    g_autoptr(hd_job) job = hd_job_of_step(whole->job, number);
    hd_run run = *whole->run;
    run.command = job->command;
    hd_merge merge = *whole;
    merge.run = &run;
    merge.job = job;
    merge.state = checkpoints.state;
    merge.step = number;
    merge.launch = hd_checkpoint_index_launch_of(checkpoints.entries->pdata[0]);
    hd_job_frame frame = {.start_epoch_ns = job->start_epoch_ns,
                          .first_process = step->first_process,
                          .has_ranks = true};
    hd_gaps gaps = hd_gaps_start(&checkpoints, collapse_epoch_ns(&merge), coverage);
    lead(&merge, workers, &checkpoints, frame, &gaps);
    hd_gaps_finish(&gaps, job, false);
    whole->failure = merge.failure;
    take_step_results(whole->job, number, job);
    g_ptr_array_unref(checkpoints.entries);
}

/* Leaves in `gaps` only the processes outside the steps. */
static void lead_steps(hd_merge *merge, hd_workers *workers, const hd_checkpoint_index *checkpoints,
                       hd_gaps *gaps)
{
    hd_job *job = merge->job;
    for (uint32_t number = 1; number <= job->steps->len && !merge->failure; number++)
        lead_step(merge, workers, checkpoints, number, gaps->coverage);
    hd_costs_sort(job->costs);
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        if (!process->step)
            hd_gaps_add(gaps, process, checkpoints->entries->pdata[i], NULL);
    }
}

static void lead_job(hd_merge *merge, const hd_checkpoint_index *checkpoints, hd_job_frame frame,
                     hd_gaps *gaps)
{
    guint most_processes = merge->job->steps->len ? 0 : checkpoints->entries->len;
    for (uint32_t number = 1; number <= merge->job->steps->len; number++)
        most_processes = MAX(most_processes, hd_job_step_at(merge->job, number)->processes);
    g_autoptr(hd_workers) workers = hd_workers_call(
        checkpoints->pool, hd_plan_most_members(checkpoints->pool, most_processes), &hd_task_merge);
    if (merge->job->steps->len)
        lead_steps(merge, workers, checkpoints, gaps);
    else
        lead(merge, workers, checkpoints, frame, gaps);
    g_autoptr(GByteArray) nothing = g_byte_array_new();
    g_byte_array_unref(hd_workers_broadcast(workers, nothing));
    hd_parts_finish(merge);
    hd_findings_sort(merge->job->findings);
}

char *hd_merge_read_file(hd_merge *merge, const char *name, gsize *size)
{
    g_autofree char *path = g_build_filename(merge->folder, name, NULL);
    return merge->failure ? NULL : hd_read_file_if_any(path, size, &merge->failure);
}

static bool fail_to_read(const GError *failure, GError **error)
{
    return hd_fail(error,
                   "%s\nTry again. To go without a checkpoint that stays unreadable, move it away.",
                   failure->message);
}

static bool write_job(hd_merge *merge, GError **error)
{
    hd_run finished = *merge->run;
    finished.finished = true;
    hd_writer_add_job(merge->writer, &finished, merge->job);
    g_autofree char *stamp =
        g_strdup_printf("PRAGMA schema_version = %u", hd_finished_stamp(finished.id));
    if (merge->state == HD_JOB_OVER)
        hd_writer_execute(merge->writer, stamp);
    return hd_writer_finish(merge->writer, true, error);
}

bool hd_merge_write(const hd_run *run, const char *folder, const hd_checkpoint_index *checkpoints,
                    const char *notice, hd_writer *writer, hd_coverage *coverage, GError **error)
{
    g_autoptr(GError) failure = NULL;
    hd_outcome outcome;
    bool has_outcome = hd_folder_read_outcome(folder, &outcome, &failure);
    if (failure || checkpoints->failure)
        return fail_to_read(failure ? failure : checkpoints->failure, error);

    g_autoptr(hd_job) job = hd_job_new();
    if (notice)
        hd_job_notice(job, "%s", notice);
    *coverage = (hd_coverage){.lacks_data = hd_folder_has_mark(folder, HD_MARK_RESTORED)};
    if (coverage->lacks_data)
        hd_job_notice(
            job,
            "the recording's folder was removed during the run, so processes that "
            "had ended by then are missing.\nPoint -o at a folder that the job does not clean.");
    hd_job_frame frame = list_processes(job, run, checkpoints);
    if (has_outcome) {
        job->exit_status = outcome.exit_status;
        job->wall_ns = outcome.wall_ns ? outcome.wall_ns : job->wall_ns;
    }
    job->start_epoch_ns = run->start_epoch_ns;
    if (!hd_list_steps(job, checkpoints->entries, folder, &failure))
        return fail_to_read(failure, error);

    g_autoptr(hd_symbols) symbols = hd_symbols_new();
    hd_symbols_use_copies(symbols, folder);
    g_autoptr(hd_naming) naming = hd_naming_new(job, symbols);
    hd_merge merge = {
        run, folder, job, naming, .writer = writer, .step = 1, .state = checkpoints->state};
    hd_gaps gaps = hd_gaps_start(checkpoints, collapse_epoch_ns(&merge), coverage);
    hd_progress_begin("merging", (uint64_t)checkpoints->entries->len * PASSES);
    lead_job(&merge, checkpoints, frame, &gaps);
    hd_gaps_finish(&gaps, job, notice || job->steps->len);
    coverage->unnamed_modules = hd_symbols_count_problems(symbols);
    merge.met_passing_failure |= hd_symbols_met_passing_failure(symbols);
    if (merge.met_passing_failure && checkpoints->state == HD_JOB_OVER) {
        coverage->awaits_more = true;
        hd_job_notice(job, "a binary or source file could not be read just now, so the recording's "
                           ".parts folder is kept.\n"
                           "`heddle merge` tries again. Remove the folder to go without.");
    }
    failure = merge.failure;
    bool written = failure ? fail_to_read(failure, error) : write_job(&merge, error);
    hd_progress_end();
    return written;
}
