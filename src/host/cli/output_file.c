#include "host/cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool hd_is_same_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool cannot_write(const char *path, GError **error)
{
    return hd_fail(
        error, "cannot write %s: %s.\nGive -o a path in a folder that you can write to, with room.",
        path, g_strerror(errno));
}

static bool keep_private(hd_audience audience, int file, const char *name, GError **error)
{
    return hd_audience_impose(audience, file) ||
           hd_fail(error,
                   "cannot keep %s from those who may not read the recording: %s.\n"
                   "Export to a file of your own, or make the recording readable with chmod.",
                   name, g_strerror(errno));
}

/* A plain file is emptied only once it is known to be private enough. */
static bool write_and_close(const hd_output *output, int file, hd_audience audience,
                            const char *path, GError **error)
{
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    if (!stream)
        return cannot_write(path, error);
    struct stat status;
    bool is_plain = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    bool made = keep_private(audience, file, path, error) &&
                (!is_plain || ftruncate(file, 0) == 0 || cannot_write(path, error)) &&
                output->write(output->content, stream, error);
    bool written = !ferror(stream);
    written &= fclose(stream) == 0;
    return made && (written || cannot_write(path, error));
}

/* Linux's rule for links and pipes in a folder like /tmp, which a site may have turned off. */
static bool is_planted(const char *path, uid_t owner)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat status;
    return owner != geteuid() && stat(folder, &status) == 0 && (status.st_mode & S_IWOTH) &&
           owner != status.st_uid;
}

static bool write_through(const hd_output *output, const char *path, uid_t owner, GError **error)
{
    if (is_planted(path, owner))
        return hd_fail(
            error, "cannot write %s: another user has put it there.\nChoose another name with -o.",
            path);
    hd_audience audience = output->audience;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC,
                    audience.reach == HD_AUDIENCE_EVERYONE ? 0666 : 0600);
    return write_and_close(output, file, audience, path, error);
}

/* The draft lies in a private folder, so nobody opens it before its permissions are settled. */
static bool write_and_rename(const hd_output *output, const char *path, hd_audience audience,
                             GError **error)
{
    g_autofree char *folder = g_strconcat(path, ".XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return cannot_write(path, error);
    g_autofree char *draft = g_build_filename(folder, "draft", NULL);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = write_and_close(output, file, audience, path, error) &&
              (rename(draft, path) == 0 || cannot_write(path, error));
    unlink(draft);
    rmdir(folder);
    return ok;
}

/* A plain file is replaced only by a whole export, which gains no reader that the file lacked.
 * A link, pipe or device is written through. */
static bool write_to(const hd_output *output, const char *path, GError **error)
{
    hd_audience audience = output->audience;
    struct stat status;
    if (lstat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return write_through(output, path, status.st_uid, error);
        audience = hd_audience_shared(audience, hd_audience_of_file(path));
    }
    return write_and_rename(output, path, audience, error);
}

bool hd_names_a_file(const char *path)
{
    return path && g_strcmp0(path, "-") != 0;
}

bool hd_output_write(const hd_output *output, const char *path, GError **error)
{
    if (hd_names_a_file(path))
        return write_to(output, path, error);
    return keep_private(output->audience, STDOUT_FILENO, "the output", error) &&
           output->write(output->content, stdout, error);
}
