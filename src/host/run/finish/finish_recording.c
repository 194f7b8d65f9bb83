#include "host/run/finish/finish_recording.h"

#include "core/job/live.h"
#include "core/job/snapshot_request.h"
#include "core/os/file.h"
#include "host/merge/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A run that was killed has not removed the one that it replaced with --force. The oldest goes
 * first, as only the next names it. */
static void remove_replaced(const char *path, uint64_t run_id)
{
    g_autoptr(GArray) line = g_array_new(FALSE, FALSE, sizeof run_id);
    for (bool is_new = true; is_new;) {
        g_array_append_val(line, run_id);
        g_autofree char *folder = hd_folder_of(path, run_id);
        g_autofree char *replaced = g_build_filename(folder, HD_FILE_REPLACED, NULL);
        g_auto(hd_run) old = {0};
        is_new = hd_folder_is_own(folder) && hd_run_read(replaced, &old, NULL);
        run_id = old.id;
        for (guint i = 0; i < line->len; i++)
            is_new &= g_array_index(line, uint64_t, i) != run_id;
    }
    for (guint i = line->len - 1; i > 0; i--) {
        g_autofree char *folder = hd_folder_of(path, g_array_index(line, uint64_t, i));
        hd_folder_remove(folder);
        hd_checkpoint_index_release(g_getenv(HD_VARIABLE_LIVE), g_array_index(line, uint64_t, i));
    }
}

/* Until the recording's name is on the disk, a loss of power could leave neither it nor the
 * checkpoints. Some file systems cannot sync a folder, and an unreadable one cannot be opened. */
static bool sync_name(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno == EACCES;
    bool is_synced = fsync(folder) == 0 || errno == EINVAL || errno == ENOTSUP;
    close(folder);
    return is_synced;
}

static void clear_away(const char *path, uint64_t run_id, const hd_worker_pool *pool)
{
    if (!sync_name(path))
        return;
    g_autofree char *folder = hd_folder_of(path, run_id);
    bool is_copy = hd_folder_is_copy(folder);
    remove_replaced(path, run_id);
    hd_folder_remove_strays(folder);
    hd_folder_remove_by(pool, folder);
    if (!is_copy)
        hd_checkpoint_index_release(g_getenv(HD_VARIABLE_LIVE), run_id);
}

bool hd_is_finished(const char *path, uint64_t run_id)
{
    g_auto(hd_run) run = {0};
    return hd_run_read(path, &run, NULL) && run.id == run_id && run.finished;
}

/* The program may have been rebuilt since the first merge, or its checkpoints purged. */
static bool is_worse(const char *folder, const hd_coverage *coverage)
{
    hd_coverage first;
    return hd_note_read(folder, HD_MARK_KEPT, &first, sizeof first) &&
           (coverage->alive_ns < first.alive_ns || coverage->processes < first.processes ||
            coverage->unnamed_modules > first.unnamed_modules);
}

bool hd_finish_recording(const char *path, const hd_run *run,
                         const hd_checkpoint_index *checkpoints, const char *notice,
                         hd_coverage *coverage, GError **error)
{
    g_autofree char *folder = hd_folder_of(path, run->id);
    /* Made inside the folder, so that a merge that is killed leaves no stray file. */
    g_autofree char *name = g_strdup_printf(HD_PREFIX_MERGED "%08x", g_random_int());
    g_autofree char *merged = g_build_filename(folder, name, NULL);
    g_autoptr(GError) cause = NULL;
    hd_writer *writer = hd_writer_new(merged);
    struct stat stub;
    if (stat(path, &stub) == 0 && !(stub.st_mode & (S_IRWXG | S_IRWXO)))
        hd_writer_restrict(writer, (hd_audience){.reach = HD_AUDIENCE_OWNER});
    bool is_written = hd_merge_write(run, folder, checkpoints, notice, writer, coverage, &cause);
    hd_writer_free(writer);
    if (is_written && run->finished && is_worse(folder, coverage)) {
        unlink(merged);
        return hd_fail(
            error,
            "%s is left as it is, since a new merge would lack names or data that it has.\n"
            "Put back the build that ran and try again, or remove %s.parts.",
            path, path);
    }
    if (is_written && ((coverage->awaits_more &&
                        !hd_note_write(folder, HD_MARK_KEPT, coverage, sizeof *coverage)) ||
                       rename(merged, path) != 0)) {
        hd_fail(&cause, "cannot write the recording %s: %s.", path, g_strerror(errno));
        unlink(merged);
    }
    /* A lock may not reach other hosts. A merge that came first there has renamed the folder before
     * removing any of it, so this one fails rather than write what was left. */
    if (cause)
        return (!hd_folder_is_own(folder) && hd_is_finished(path, run->id)) ||
               hd_fail(error, "%s\nThe data is kept. Once that is cured, run `heddle merge %s`%s.",
                       cause->message, path, checkpoints->has_unsaved ? " on this host" : "");
    if (!coverage->awaits_more)
        clear_away(path, run->id, checkpoints->pool);
    return true;
}

static hd_finish_result finish_if_over(const char *path, const hd_run *run,
                                       hd_finish_purpose purpose, const hd_job_evidence *evidence,
                                       GError **error)
{
    hd_checkpoint_index *checkpoints = evidence->checkpoints;
    if (evidence->is_supervised)
        return HD_FINISH_BUSY;
    /* A finished recording has what there was at the command's end, so the rest can be waited for.
     */
    if (run->finished && purpose != HD_TO_FORCE &&
        (checkpoints->has_living || evidence->survivor)) {
        checkpoints->state = HD_JOB_RUNNING;
        return HD_FINISH_DECLINED;
    }
    if (checkpoints->state != HD_JOB_OVER && purpose != HD_TO_FORCE && !run->finished)
        return hd_is_finished(path, run->id) ? HD_FINISH_NOT_NEEDED : HD_FINISH_DECLINED;
    g_autofree char *folder = hd_folder_of(path, run->id);
    int lock = hd_folder_lock(folder, false);
    if (lock < 0)
        return HD_FINISH_BUSY;
    checkpoints->state = HD_JOB_OVER;
    hd_coverage coverage;
    bool is_done = hd_finish_recording(path, run, checkpoints, NULL, &coverage, error);
    close(lock);
    return is_done ? HD_FINISH_DONE : HD_FINISH_FAILED;
}

hd_finish_result hd_finish_abandoned(const char *path, hd_finish_purpose purpose,
                                     const hd_worker_pool *pool, hd_job_evidence *evidence,
                                     GError **error)
{
    g_auto(hd_run) run = {0};
    if (!hd_run_read(path, &run, error))
        return HD_FINISH_FAILED;
    g_autofree char *folder = hd_folder_of(path, run.id);
    if (run.finished && hd_folder_lacks_mark(folder, HD_MARK_KEPT)) {
        if (hd_folder_remains(folder)) /* the merge was killed in its last moment */
            clear_away(path, run.id, pool);
        return HD_FINISH_NOT_NEEDED;
    }
    /* A reader does not merge again: the program may have been rebuilt, and lose its names. */
    if (run.finished && purpose == HD_TO_READ) {
        hd_checkpoint_index_save(folder, run.id);
        return HD_FINISH_NOT_NEEDED;
    }
    if (!hd_folder_is_own(folder) || access(folder, R_OK | X_OK) != 0) {
        if (hd_is_finished(path, run.id))
            return HD_FINISH_NOT_NEEDED;
        hd_fail(error,
                "%s is unfinished, and its data in %s.parts is missing or not yours.\n"
                "Run `heddle merge` where the job ran, as its user, before moving the recording.",
                path, path);
        return HD_FINISH_FAILED;
    }
    *evidence = hd_job_evidence_gather(pool, folder, run.id);
    return finish_if_over(path, &run, purpose, evidence, error);
}
