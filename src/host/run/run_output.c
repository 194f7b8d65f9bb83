#include "host/run/run_output.h"

#include "core/base/hash.h"
#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "host/merge/folder.h"
#include "host/run/finish/supervisor.h"
#include "host/run/program.h"
#include "host/store/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CURE "With -o, choose a folder that exists, that you may write to, and that has room."

typedef enum {
    CLAIMED,
    TAKEN,
    FAILED
} claim_result;

/* Kept open, so that the folder can be found again if it is moved during the run. */
static int followed_folder = -1;

static char *replaced_path(const hd_launch *launch)
{
    return g_build_filename(launch->folder, HD_FILE_REPLACED, NULL);
}

/* A rank's script may run several steps, each with a recording and so with a run of its own. */
static void aim_at(hd_launch *launch, const char *path)
{
    g_free(launch->output);
    g_free(launch->folder);
    launch->output = g_strdup(path);
    launch->run.id = hd_hash_bytes(launch->job_id, hd_file_name(path), strlen(hd_file_name(path)));
    launch->folder = hd_folder_of(path, launch->run.id);
}

static bool another_rank_has_claimed(const hd_launch *launch)
{
    g_auto(hd_run) found = {0};
    return launch->is_rank && hd_run_read(launch->output, &found, NULL) &&
           found.id == launch->run.id && !found.finished && hd_folder_is_own(launch->folder);
}

static int32_t own_rank(const hd_launch *launch)
{
    return launch->is_rank ? launch->placement.rank : 0;
}

static claim_result join(const hd_launch *launch)
{
    if (!hd_supervisor_join(launch->folder, own_rank(launch),
                            launch->is_rank ? launch->placement.ranks : 1))
        return TAKEN;
    close(followed_folder);
    followed_folder = open(launch->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return CLAIMED;
}

/* The folder comes first, so that a rank that finds the recording can join at once. It also holds
 * the draft, so that a heddle that is killed here leaves no stray file. */
static bool put_unfinished(const hd_launch *launch, bool exists, bool replace, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!hd_folder_create(launch->folder, &cause))
        return hd_fail(error, "cannot write the recording %s: %s", launch->output, cause->message);
    g_autofree char *draft = g_build_filename(launch->folder, HD_PREFIX_DRAFT, NULL);
    g_autoptr(hd_writer) writer = hd_writer_new_stub(launch->output, draft);
    /* A site's folder is open to all, and the job's owner has not chosen to show it to them. */
    if (launch->site_stem)
        hd_writer_restrict(writer, (hd_audience){.reach = HD_AUDIENCE_OWNER});
    g_autoptr(hd_job) empty = hd_job_new();
    hd_writer_add_run(writer, &launch->run, empty);
    g_autofree char *replaced = replaced_path(launch);
    if (exists && link(launch->output, replaced) != 0 && errno != EEXIST)
        rename(launch->output, replaced);
    return hd_writer_finish(writer, replace, error);
}

static claim_result claim(hd_launch *launch, const char *path, bool replace, GError **error)
{
    aim_at(launch, path);
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && another_rank_has_claimed(launch))
        return join(launch);
    if (exists && !replace)
        return TAKEN;

    g_autoptr(GError) cause = NULL;
    if (put_unfinished(launch, exists, replace, &cause) || another_rank_has_claimed(launch))
        return join(launch);
    g_autofree char *replaced = replaced_path(launch);
    if (hd_folder_is_own(launch->folder))
        rename(replaced, path);
    hd_folder_remove(launch->folder);
    /* Whatever failed: the run that took the path may have removed the folder as a stray. */
    if (!replace && lstat(path, &status) == 0)
        return TAKEN;
    hd_fail(error, "%s\n" CURE, cause->message);
    return FAILED;
}

static bool is_named_in(char *const *command, const struct stat *file)
{
    for (struct stat named; *command; command++) {
        if (stat(*command, &named) == 0 && named.st_dev == file->st_dev &&
            named.st_ino == file->st_ino)
            return true;
    }
    return false;
}

static bool claim_chosen(hd_launch *launch, const char *path, GError **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (g_str_has_suffix(path, "/") || (exists && !S_ISREG(status.st_mode)))
        return hd_fail(error,
                       "cannot write the recording to %s: it is %s.\nGive -o the name of a file.",
                       path, !exists || S_ISDIR(status.st_mode) ? "a folder" : "no plain file");
    if (exists && is_named_in(launch->run.command, &status))
        return hd_fail(error,
                       "cannot write the recording to %s: the command itself uses that file.\n"
                       "Choose another name with -o.",
                       path);
    claim_result result = claim(launch, path, launch->options[HD_OPTION_FORCE], error);
    if (result == TAKEN)
        hd_fail(error,
                "%s exists already.\nChoose another name with -o, or add --force to replace it.",
                path);
    return result == CLAIMED;
}

bool hd_output_claim(hd_launch *launch, GError **error)
{
    if (launch->options[HD_OPTION_OUTPUT])
        return claim_chosen(launch, launch->options[HD_OPTION_OUTPUT], error);
    const char *stem =
        launch->site_stem ? launch->site_stem : hd_file_name(hd_program_guess(launch->run.command));
    claim_result result = TAKEN;
    for (unsigned number = 1; result == TAKEN; number++) {
        g_autofree char *path = number == 1 ? g_strdup_printf("%s.heddle", stem)
                                            : g_strdup_printf("%s-%u.heddle", stem, number);
        result = claim(launch, path, false, error);
    }
    return result == CLAIMED;
}

void hd_output_abandon(const hd_launch *launch)
{
    g_autofree char *replaced = replaced_path(launch);
    if (rename(replaced, launch->output) != 0)
        unlink(launch->output);
    hd_folder_remove(launch->folder);
}

bool hd_output_furnish(const hd_launch *launch, GError **error)
{
    for (const hd_run_hooks *const *hooks = hd_all_run_hooks; *hooks; hooks++) {
        if ((*hooks)->furnish && !(*hooks)->furnish(launch, error))
            return false;
    }
    return true;
}

bool hd_output_fail_as_taken(const hd_launch *launch, GError **error)
{
    return hd_fail(
        error, "another run has taken %s, so this one is not recorded.\nGive each run its own -o.",
        launch->output);
}

bool hd_output_is_in_place(const hd_launch *launch)
{
    return hd_folder_has_joined(launch->folder, own_rank(launch));
}

/* The path of the recording, if it has been moved together with its folder; or NULL. */
static char *find_moved(const hd_launch *launch)
{
    g_autofree char *descriptor = g_strdup_printf("/dev/fd/%d", followed_folder);
    g_autofree char *folder = realpath(descriptor, NULL);
    g_autofree char *path = folder ? hd_recording_of(folder) : NULL;
    g_auto(hd_run) run = {0};
    return path && hd_run_read(path, &run, NULL) && run.id == launch->run.id && !run.finished &&
                   hd_folder_has_joined(folder, own_rank(launch))
               ? g_steal_pointer(&path)
               : NULL;
}

static bool restore(const hd_launch *launch, GError **error)
{
    g_auto(hd_run) found = {0};
    bool exists = hd_run_read(launch->output, &found, NULL);
    if (exists && found.id != launch->run.id)
        return hd_output_fail_as_taken(launch, error);
    if (exists && found.finished)
        return hd_fail(error,
                       "%s was finished while the job ran, so it lacks the rest.\n"
                       "Use `heddle merge --force` only on a job that is over.",
                       launch->output);
    g_autoptr(GError) cause = NULL;
    bool is_there =
        exists ? hd_folder_create(launch->folder, &cause)
               : put_unfinished(launch, false, false, &cause) || another_rank_has_claimed(launch);
    if (!is_there)
        return hd_fail(
            error,
            "%s.parts was removed or replaced during the run, and cannot be made again: %s\n"
            "Nothing is recorded. Point -o at a folder that the job leaves alone.",
            launch->output, cause->message);
    if (join(launch) == TAKEN) /* it was there after all, and only the look had failed */
        return true;
    /* A rank that had ended before the removal is awaited in vain, and then none merges. */
    if (hd_folder_mark(launch->folder, HD_MARK_RESTORED) && launch->is_rank)
        hd_say("%s.parts was removed during the run, and has been made again.\n"
               "If the job ends without a summary, run `heddle merge --force %s`.",
               launch->output, launch->output);
    return hd_output_furnish(launch, error);
}

void hd_output_restore(const hd_launch *launch)
{
    g_autofree char *moved = find_moved(launch);
    if (!moved)
        restore(launch, NULL);
}

bool hd_output_recover(hd_launch *launch, GError **error)
{
    if (hd_output_is_in_place(launch) && hd_folder_is_own(launch->folder))
        return true;
    char *moved = find_moved(launch);
    if (moved) {
        g_free(launch->output);
        g_free(launch->folder);
        launch->output = moved;
        launch->folder = hd_folder_of(moved, launch->run.id);
        /* A rank that started after the move has joined another recording. */
        if (launch->is_rank && hd_folder_mark(launch->folder, HD_MARK_MOVED))
            hd_say("the recording was moved to %s during the run.\n"
                   "If the job ends without a summary, run `heddle merge --force %s`.",
                   moved, moved);
        return true;
    }
    /* This waits for the job's end, since until then the job may want to make that folder. */
    g_autofree char *parent = g_path_get_dirname(launch->output);
    g_mkdir_with_parents(parent, 0777);
    return restore(launch, error);
}
