#include "host/merge/merge.h"

#include "core/format/live.h"
#include "core/format/roll_call.h"
#include "host/merge/folder.h"
#include "host/merge/passes.h"
#include "host/util/progress.h"
#include "host/util/reading.h"

#define PASSES 2

static hd_job_frame list_processes(hd_job *job, const hd_run *run, const hd_roster *roster)
{
    const hd_roster_entry *const *entries = (const hd_roster_entry *const *)roster->entries->pdata;
    hd_job_frame frame = {.start_epoch_ns = run->start_epoch_ns,
                          .has_ranks = roster->entries->len > 0 && entries[0]->rank != HD_NO_RANK};
    for (guint i = 0; i < roster->entries->len; i++) {
        hd_process process = hd_process_of(entries[i], &frame);
        process.host = g_string_chunk_insert_const(job->texts, process.host);
        process.program = g_string_chunk_insert_const(job->texts, process.program);
        g_array_append_val(job->processes, process);
        job->ranks = MAX(job->ranks, MAX(entries[i]->ranks, process.rank + 1));
        job->wall_ns = MAX(job->wall_ns, process.end_ns);
    }
    return frame;
}

static void help(hd_crew *crew)
{
    g_autoptr(GByteArray) orders = hd_crew_broadcast(crew, NULL);
    const hd_job_frame *frame = (const hd_job_frame *)orders->data;
    g_auto(hd_plan) plan = hd_plan_deal(crew, NULL);
    g_autoptr(hd_job) job = hd_job_new();
    job->ranks = frame->ranks;
    job->wall_ns = frame->wall_ns;
    g_autoptr(hd_naming) naming = hd_naming_new_helper(job);
    hd_merge merge = {.job = job, .naming = naming};
    hd_passes_run(&merge, crew, &plan, NULL, frame);
    g_clear_error(&merge.failure);
}

const hd_task hd_task_merge = {"merge", help};

static void lead(hd_merge *merge, const hd_roster *roster, hd_job_frame frame, hd_gaps *gaps)
{
    g_autoptr(hd_crew) crew =
        hd_crew_call(roster->staff, hd_plan_most_members(roster), &hd_task_merge);
    frame.ranks = merge->job->ranks;
    frame.wall_ns = merge->job->wall_ns;
    g_autoptr(GByteArray) orders = g_byte_array_new();
    HD_PARCEL_PUT(orders, frame);
    g_byte_array_unref(hd_crew_broadcast(crew, orders));
    g_auto(hd_plan) plan = hd_plan_deal(crew, roster);
    hd_passes_run(merge, crew, &plan, gaps, &frame);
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

/* When a death or a verdict had every process save its data, if that is what ended the job. */
static uint64_t collapse_epoch_ns(const char *folder, uint64_t end_epoch_ns)
{
    hd_roll_call call = {0};
    hd_note_read(folder, HD_FILE_CALL, &call, sizeof call);
    bool is_collapse = call.reason == HD_CALL_DEATH || call.reason == HD_CALL_END;
    return is_collapse && call.token + HD_AFTERMATH_NS > end_epoch_ns ? call.token : UINT64_MAX;
}

bool hd_merge_write(const hd_run *run, const char *folder, const hd_roster *roster,
                    const char *notice, const char *path, bool *awaits_more, GError **error)
{
    g_autoptr(GError) failure = NULL;
    hd_outcome outcome;
    bool has_outcome = hd_folder_read_outcome(folder, &outcome, &failure);
    if (failure || roster->failure)
        return fail_to_read(failure ? failure : roster->failure, error);

    g_autoptr(hd_job) job = hd_job_new();
    if (notice)
        hd_job_notice(job, "%s", notice);
    if (hd_folder_has_mark(folder, HD_MARK_RESTORED))
        hd_job_notice(
            job,
            "the recording's folder was removed during the run, so processes that "
            "had ended by then are missing.\nPoint -o at a folder that the job does not clean.");
    hd_job_frame frame = list_processes(job, run, roster);
    if (has_outcome) {
        job->exit_status = outcome.exit_status;
        job->wall_ns = outcome.wall_ns ? outcome.wall_ns : job->wall_ns;
    }

    g_autoptr(hd_naming) naming = hd_naming_new(job);
    g_autoptr(hd_writer) writer = hd_writer_new(path);
    hd_merge merge = {run, folder, job, naming, .writer = writer, .state = roster->state};
    hd_gaps gaps =
        hd_gaps_start(roster, collapse_epoch_ns(folder, run->start_epoch_ns + job->wall_ns));
    hd_progress_begin("merging", (uint64_t)roster->entries->len * PASSES);
    lead(&merge, roster, frame, &gaps);
    *awaits_more = hd_gaps_finish(&gaps, job, notice != NULL);
    failure = merge.failure;
    bool written = failure ? fail_to_read(failure, error) : write_job(&merge, error);
    hd_progress_end();
    return written;
}
