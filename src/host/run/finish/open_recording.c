#include "host/run/finish/open_recording.h"

#include "host/merge/folder.h"
#include "host/run/finish/finish_recording.h"
#include "host/util/absolute_path.h"
#include "host/util/scratch.h"

hd_recording *hd_open_snapshot(const char *path, const hd_run *run,
                               hd_checkpoint_index *checkpoints, const char *notice,
                               hd_coverage *coverage, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(hd_scratch) scratch = hd_scratch_new(&cause);
    if (!scratch) {
        hd_fail(error, "%s.\nSet TMPDIR to a folder with room.", cause->message);
        return NULL;
    }
    g_autofree char *snapshot = g_build_filename(scratch->path, "snapshot", NULL);
    g_autofree char *folder = hd_folder_of(path, run->id);
    if (checkpoints->state != HD_JOB_OVER && !checkpoints->failure)
        hd_checkpoint_index_pin(checkpoints, scratch->path, &checkpoints->failure);
    g_autoptr(hd_writer) writer = hd_writer_new(snapshot);
    hd_writer_skip_sync(writer);
    hd_recording *recording =
        hd_merge_write(run, folder, checkpoints, notice, writer, coverage, error)
            ? hd_recording_open(snapshot, error)
            : NULL;
    if (recording) {
        g_free(recording->path);
        recording->path = g_strdup(path);
    }
    return recording;
}

static char *explain_snapshot(const char *path, const hd_job_evidence *evidence)
{
    switch (evidence->checkpoints->state) {
    case HD_JOB_RUNNING:
        return g_strdup("the job is running still; this is its profile so far.");
    case HD_JOB_UNKNOWN:
        return g_strdup_printf("the job may be running still; this is its profile so far.\n"
                               "If it is over, `heddle merge --force %s` finishes the recording.",
                               path);
    default:
        return NULL;
    }
}

hd_recording *hd_open_recording(const char *given, GError **error)
{
    g_autofree char *path = hd_follow_link(given);
    g_auto(hd_job_evidence) evidence = {0};
    g_autoptr(GError) cause = NULL;
    hd_finish_result result = hd_finish_abandoned(path, HD_TO_READ, NULL, &evidence, &cause);
    if (result == HD_FINISH_DONE || result == HD_FINISH_NOT_NEEDED)
        return hd_recording_open(path, error);
    if (!evidence.checkpoints) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    /* A recording that cannot be finished, as on a full disk, can still be read. */
    g_auto(hd_run) run = {0};
    if (!hd_run_read(path, &run, error))
        return NULL;
    g_autofree char *notice = cause ? g_strdup(cause->message) : explain_snapshot(path, &evidence);
    g_clear_error(&cause);
    g_autoptr(hd_recording) snapshot =
        run.finished
            ? NULL
            : hd_open_snapshot(path, &run, evidence.checkpoints, notice, &(hd_coverage){0}, &cause);
    /* The job may have ended meanwhile, and removed its checkpoints under the snapshot. */
    if (hd_is_finished(path, run.id))
        return hd_recording_open(path, error);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return g_steal_pointer(&snapshot);
}
