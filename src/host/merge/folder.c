#include "host/merge/folder.h"

#include "core/os/file.h"
#include "host/merge/listing.h"
#include "host/util/absolute_path.h"
#include "host/util/reading.h"
#include "host/util/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARKS_PER_FOLDER 1024
#define RUN_ID_DIGITS 16

char *hd_folder_of(const char *recording, uint64_t run_id)
{
    g_autofree char *absolute = hd_absolute_path(recording);
    return g_strdup_printf("%s" HD_PARTS_SUFFIX "/%016" PRIx64, absolute, run_id);
}

char *hd_recording_of(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    return g_str_has_suffix(parent, HD_PARTS_SUFFIX)
               ? g_strndup(parent, strlen(parent) - strlen(HD_PARTS_SUFFIX))
               : NULL;
}

static bool make_private(const char *path)
{
    struct stat status;
    if (mkdir(path, 0700) == 0)
        return true;
    if (errno != EEXIST || lstat(path, &status) != 0)
        return false;
    errno = EEXIST;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

bool hd_folder_create(const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    return (make_private(parent) && make_private(folder)) ||
           hd_fail(error, "%s, in making %s.", g_strerror(errno), parent);
}

static void remove_subfolder(const char *path, G_GNUC_UNUSED GByteArray *findings)
{
    hd_remove_tree(path);
}

static void help_remove(hd_workers *workers)
{
    hd_help_with_subfolders(workers, remove_subfolder);
}

const hd_task hd_task_remove = {"remove", help_remove};

static char *doomed_name(const char *folder)
{
    return g_strconcat(folder, HD_DOOMED_SUFFIX, NULL);
}

static void remove_shared(const hd_worker_pool *pool, const char *folder)
{
    GByteArray *findings =
        g_file_test(folder, G_FILE_TEST_IS_SYMLINK)
            ? NULL
            : hd_share_subfolders(pool, &hd_task_remove, folder, "", remove_subfolder, NULL);
    if (findings)
        g_byte_array_unref(findings);
    hd_remove_tree(folder);
}

void hd_folder_remove_by(const hd_worker_pool *pool, const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    if (!hd_folder_is_own(parent))
        return;
    /* Renamed first, so that a process that outlives the job cannot write into it any more. */
    g_autofree char *doomed = doomed_name(folder);
    if (rename(folder, doomed) != 0)
        remove_shared(pool, folder);
    remove_shared(pool, doomed);
    /* One that had the folder open as it was renamed may have made a last file behind the walk. */
    hd_remove_tree(doomed);
    rmdir(parent);
}

void hd_folder_remove(const char *folder)
{
    hd_folder_remove_by(NULL, folder);
}

static bool is_unused(const char *folder)
{
    g_autoptr(GPtrArray) names = hd_read_folder(folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = g_ptr_array_index(names, i);
        if (!g_str_has_prefix(name, HD_PREFIX_DRAFT) && strcmp(name, HD_FILE_REPLACED) != 0)
            return false;
    }
    return names != NULL;
}

void hd_folder_remove_strays(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autoptr(GDir) entries = hd_folder_is_own(parent) ? g_dir_open(parent, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        bool is_run = strspn(name, "0123456789abcdef") == RUN_ID_DIGITS;
        if (!is_run || g_str_has_prefix(path, folder))
            continue;
        if (g_str_has_suffix(name, HD_DOOMED_SUFFIX))
            hd_remove_tree(path);
        else if (hd_folder_has_mark(path, HD_MARK_KEPT) || is_unused(path))
            hd_folder_remove(path);
    }
}

bool hd_folder_remains(const char *folder)
{
    g_autofree char *doomed = doomed_name(folder);
    return access(folder, F_OK) == 0 || access(doomed, F_OK) == 0;
}

/* Makes the folder that `name` starts with, if any. Returns a negative error number on failure. */
static int open_in(const char *folder, const char *name, int flags)
{
    int own = hd_folder_open_own(folder);
    if (own < 0)
        return own;
    g_autofree char *within = g_path_get_dirname(name);
    if (strchr(name, '/'))
        hd_folder_make_in(own, within);
    int file = openat(own, name, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
    file = file < 0 ? -errno : file;
    close(own);
    return file;
}

int hd_folder_lock(const char *folder, bool wait)
{
    int lock = open_in(folder, HD_FILE_LOCK, O_RDWR | O_CREAT);
    if (lock < 0)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (flock(lock, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0 || errno != EWOULDBLOCK)
        return lock;
    close(lock);
    return -1;
}

void hd_folder_write_outcome(const char *folder, hd_outcome outcome)
{
    int file = open_in(folder, HD_FILE_OUTCOME, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0)
        return;
    dprintf(file, "%d %" PRIu64 "\n", outcome.exit_status, outcome.wall_ns);
    close(file);
}

bool hd_folder_read_outcome(const char *folder, hd_outcome *outcome, GError **error)
{
    g_autofree char *path = g_build_filename(folder, HD_FILE_OUTCOME, NULL);
    g_autofree char *text = hd_read_file_if_any(path, NULL, error);
    if (!text || !g_str_has_suffix(text, "\n"))
        return false;
    char *rest;
    outcome->exit_status = (int)g_ascii_strtoll(text, &rest, 10);
    outcome->wall_ns = g_ascii_strtoull(rest, NULL, 10);
    return true;
}

static char *mark_name(const char *kind, int64_t number)
{
    return g_strdup_printf(HD_PREFIX_MARKS "%" PRId64 "/%s-%" PRId64, number / MARKS_PER_FOLDER,
                           kind, number);
}

/* Returns 0, or a negative error number: -EEXIST if the mark was there already. */
static int leave_mark(const char *folder, const char *name, const void *content, size_t size)
{
    int mark = open_in(folder, name, O_WRONLY | O_CREAT | O_EXCL);
    if (mark < 0)
        return mark;
    hd_file_write_at(mark, content, size, 0);
    close(mark);
    return 0;
}

bool hd_folder_mark(const char *folder, const char *mark)
{
    return leave_mark(folder, mark, NULL, 0) == 0;
}

bool hd_folder_has_mark(const char *folder, const char *mark)
{
    g_autofree char *path = g_build_filename(folder, mark, NULL);
    return access(path, F_OK) == 0;
}

bool hd_folder_lacks_mark(const char *folder, const char *mark)
{
    g_autofree char *path = g_build_filename(folder, mark, NULL);
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* A folder keeps its inode when it is renamed, and a copy has another. */
static uint64_t inode_of(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 ? status.st_ino : 0;
}

bool hd_folder_is_copy(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, HD_FILE_ORIGIN, NULL);
    uint64_t origin;
    return hd_read_start(path, &origin, sizeof origin, NULL) == sizeof origin &&
           origin != inode_of(folder);
}

bool hd_folder_join(const char *folder, int32_t rank, const void *record, size_t size)
{
    if (rank == 0)
        leave_mark(folder, HD_FILE_ORIGIN, &(uint64_t){inode_of(folder)}, sizeof(uint64_t));
    g_autofree char *name = mark_name(HD_MARK_JOINED, rank);
    return leave_mark(folder, name, record, size) != -EEXIST;
}

bool hd_folder_has_joined(const char *folder, int32_t rank)
{
    g_autofree char *name = mark_name(HD_MARK_JOINED, rank);
    return hd_folder_has_mark(folder, name);
}

void *hd_folder_read_joined(const char *folder, int32_t rank, gsize *size)
{
    g_autofree char *name = mark_name(HD_MARK_JOINED, rank),
                    *path = g_build_filename(folder, name, NULL);
    return hd_read_file_if_any(path, size, NULL);
}

/* A knock-out: of each pair, the later goes on to the next round. That takes two exclusive creates
 * a rank on average, where counting the finished would take each rank a listing of them all. */
bool hd_folder_arrive(const char *folder, int32_t rank, int32_t ranks, GError **error)
{
    int64_t place = rank;
    for (int64_t left = ranks, level = 0; left > 1; left = (left + 1) / 2, place /= 2, level++) {
        bool has_rival = (place ^ 1) < left;
        g_autofree char *round = g_strdup_printf(HD_MARK_ROUND "%" PRId64, level);
        g_autofree char *name = mark_name(round, place / 2);
        int result = has_rival ? leave_mark(folder, name, NULL, 0) : -EEXIST;
        if (result == 0)
            return false;
        if (result != -EEXIST)
            return hd_fail(error, "cannot write in %s (%s)", folder, g_strerror(-result));
    }
    return true;
}
