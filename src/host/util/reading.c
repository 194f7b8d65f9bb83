#include "host/util/reading.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TRIES 4
#define FIRST_PAUSE_US 10000UL

/* The code of such an error is the error number. */
#define READING_ERROR g_quark_from_static_string("heddle-reading")

/* A stale handle of NFS is cured by opening the path again. */
static bool is_brief(int cause)
{
    return cause == EIO || cause == ESTALE || cause == ETIMEDOUT || cause == EINTR;
}

bool hd_failure_may_pass(const GError *error)
{
    int cause = error && error->domain == READING_ERROR ? error->code : 0;
    return is_brief(cause) || cause == ENOMEM || cause == EMFILE || cause == ENFILE;
}

/* Returns 0 or an error number. */
typedef int attempt(const char *path, void *result);

static int insist_on(attempt *read_once, const char *path, void *result)
{
    int cause = read_once(path, result);
    for (int tried = 1; is_brief(cause) && tried < TRIES; tried++) {
        g_usleep(FIRST_PAUSE_US << (tried - 1));
        cause = read_once(path, result);
    }
    return cause;
}

static void fail_to_read(const char *path, int cause, GError **error)
{
    g_set_error(error, READING_ERROR, cause, "cannot read %s: %s.", path, g_strerror(cause));
}

static int open_once(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static int open_into(const char *path, void *file)
{
    return (*(int *)file = open_once(path)) < 0 ? errno : 0;
}

int hd_open_to_read(const char *path, GError **error)
{
    int file, cause = insist_on(open_into, path, &file);
    if (cause)
        g_set_error_literal(error, READING_ERROR, cause,
                            cause == ENOENT ? "it is gone" : g_strerror(cause));
    return file;
}

typedef struct {
    bool is_whole_file; /* `bytes` is then allocated here */
    char *bytes;
    size_t capacity, size;
} content;

static int read_open_file(int file, content *into)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return errno;
    size_t wanted = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (into->is_whole_file) {
        g_free(into->bytes);
        into->bytes = g_try_malloc(wanted + 1);
        into->capacity = wanted;
    }
    if (!into->bytes)
        return ENOMEM;
    wanted = MIN(wanted, into->capacity);
    ssize_t got = 1;
    for (into->size = 0; into->size < wanted && got > 0; into->size += (size_t)got) {
        got = read(file, into->bytes + into->size, wanted - into->size);
        if (got < 0)
            return errno;
    }
    return 0;
}

static int read_file_once(const char *path, void *into)
{
    int file = open_once(path);
    if (file < 0)
        return errno;
    int cause = read_open_file(file, into);
    close(file);
    return cause;
}

gssize hd_read_start(const char *path, void *bytes, size_t size, GError **error)
{
    content start = {.bytes = bytes, .capacity = size};
    int cause = insist_on(read_file_once, path, &start);
    if (cause)
        fail_to_read(path, cause, error);
    return cause ? -1 : (gssize)start.size;
}

static char *read_whole(const char *path, bool may_be_absent, gsize *size, GError **error)
{
    content whole = {.is_whole_file = true};
    int cause = insist_on(read_file_once, path, &whole);
    if (cause && !(may_be_absent && cause == ENOENT))
        fail_to_read(path, cause, error);
    if (cause || !whole.bytes) {
        g_free(whole.bytes);
        return NULL;
    }
    whole.bytes[whole.size] = '\0';
    if (size)
        *size = whole.size;
    return whole.bytes;
}

char *hd_read_file(const char *path, gsize *size, GError **error)
{
    return read_whole(path, false, size, error);
}

char *hd_read_file_if_any(const char *path, gsize *size, GError **error)
{
    return read_whole(path, true, size, error);
}

/* GDir is of no use here, since it takes a failure for the end of the folder. */
static int read_folder_once(const char *path, void *names)
{
    g_ptr_array_set_size(names, 0);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOTDIR ? 0 : errno;
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(folder)); errno = 0) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            g_ptr_array_add(names, g_strdup(entry->d_name));
    }
    int cause = errno;
    closedir(folder);
    return cause;
}

GPtrArray *hd_read_folder(const char *path, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    int cause = insist_on(read_folder_once, path, names);
    if (cause)
        fail_to_read(path, cause, error);
    return cause ? NULL : g_steal_pointer(&names);
}
