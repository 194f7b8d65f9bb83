/* Files in the folder of heddle's own live segments, backed as those are. That needs no librt. */
#include <heddle/shared_memory.h>

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/memory.h"
#include "core/os/resource_limit.h"
#include "core/os/task.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define NAME_BYTES_MAX 200
#define PATH_BYTES 512

static int path_of(const char *name, char path[PATH_BYTES])
{
    if (!name || !*name || strchr(name, '/'))
        return EINVAL;
    if (strlen(name) > NAME_BYTES_MAX)
        return ENAMETOOLONG;
    hd_format_into(path, PATH_BYTES, "%s/libheddle-%u-%s", hd_shared_memory_folder, hd_os_user(),
                   name);
    return 0;
}

static int map(int file, size_t size, heddle_shared *shared)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return errno;
    *shared = (heddle_shared){memory, size};
    return 0;
}

static int fill(int file, size_t size, heddle_shared *shared)
{
    if (size > INT64_MAX || size > hd_os_limit(RLIMIT_FSIZE))
        return EFBIG;
    int error = ftruncate(file, (off_t)size) == 0 ? map(file, size, shared) : errno;
    return error || hd_os_commit(shared->memory, size) ? error : ENOSPC;
}

/* Or the memory of a whole host would be filled before the answer is known. */
static bool may_fit(size_t size)
{
    struct statvfs room;
    return statvfs(hd_shared_memory_folder, &room) != 0 || room.f_blocks == 0 ||
           size / room.f_frsize <= room.f_bavail;
}

HD_EXPORT int heddle_shared_create(const char *name, size_t size, heddle_shared *shared)
{
    char path[PATH_BYTES], draft[PATH_BYTES];
    int error = size ? path_of(name, path) : EINVAL;
    if (error)
        return error;
    if (access(path, F_OK) == 0)
        return EEXIST;
    if (!may_fit(size))
        return ENOSPC;
    hd_format_into(draft, sizeof draft, "%s/libheddle.draft-%u-%d-%" PRIu64,
                   hd_shared_memory_folder, hd_os_user(), hd_os_tid(), hd_os_now_ns());
    int file = hd_file_open(draft, HD_FILE_NEW);
    if (file < 0)
        return -file;

    heddle_shared made = {0};
    error = fill(file, size, &made);
    if (!error && link(draft, path) != 0)
        error = errno;
    hd_file_remove(draft);
    hd_file_close(file);
    if (error)
        heddle_shared_close(&made);
    else
        *shared = made;
    return error;
}

HD_EXPORT int heddle_shared_open(const char *name, heddle_shared *shared)
{
    char path[PATH_BYTES];
    int error = path_of(name, path);
    if (error)
        return error;
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return errno;
    /* Anyone may put a file in that folder. */
    hd_file_facts facts = hd_file_describe(file);
    error = facts.mine ? map(file, facts.size, shared) : EACCES;
    hd_file_close(file);
    return error;
}

HD_EXPORT void heddle_shared_close(heddle_shared *shared)
{
    if (shared->memory)
        munmap(shared->memory, shared->size);
    *shared = (heddle_shared){0};
}

HD_EXPORT int heddle_shared_remove(const char *name)
{
    char path[PATH_BYTES];
    int error = path_of(name, path);
    return error ? error : -hd_file_remove(path);
}
