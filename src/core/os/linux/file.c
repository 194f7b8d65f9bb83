#include "core/os/file.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/clock.h"
#include "core/os/linux/syscall.h"
#include "core/os/resource_limit.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

const char hd_shared_memory_folder[] = "/dev/shm";

int hd_file_open_in(int folder, const char *name, hd_file_mode mode)
{
    static const int flags[] = {[HD_FILE_READ] = O_RDONLY | O_NONBLOCK,
                                [HD_FILE_REWRITE] = O_WRONLY | O_CREAT | O_TRUNC,
                                [HD_FILE_NEW] = O_RDWR | O_CREAT | O_EXCL,
                                [HD_FILE_CHANGE] = O_RDWR | O_NONBLOCK};
    return (int)HD_SYSCALL(openat, folder, name, flags[mode] | O_CLOEXEC | O_NOFOLLOW, 0600);
}

int hd_file_open(const char *path, hd_file_mode mode)
{
    return hd_file_open_in(AT_FDCWD, path, mode);
}

int hd_file_close(int file)
{
    return (int)HD_SYSCALL(close, file);
}

int hd_file_remove(const char *path)
{
    return (int)HD_SYSCALL(unlinkat, AT_FDCWD, path, 0);
}

int hd_folder_make_in(int folder, const char *name)
{
    return (int)HD_SYSCALL(mkdirat, folder, name, 0700);
}

/* Some file systems give a user's files to another, as NFS does root's. A new file shows to whom.
 */
static bool owns_my_files(int folder, uid_t owner)
{
    char name[32];
    hd_format_into(name, sizeof name, ".probe-%" PRIx64, hd_os_now_ns());
    int file = hd_file_open_in(folder, name, HD_FILE_NEW);
    if (file < 0)
        return false;
    struct stat status = {0};
    bool owns = HD_SYSCALL(fstat, file, &status) == 0 && status.st_uid == owner;
    hd_file_close(file);
    HD_SYSCALL(unlinkat, folder, name, 0);
    return owns;
}

int hd_folder_open_own(const char *path)
{
    int folder =
        (int)HD_SYSCALL(openat, AT_FDCWD, path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return folder == -ENOTDIR || folder == -ELOOP ? -ENOENT : folder;
    struct stat status = {0};
    if (HD_SYSCALL(fstat, folder, &status) == 0 &&
        (status.st_uid == (uid_t)HD_SYSCALL(geteuid) || owns_my_files(folder, status.st_uid)))
        return folder;
    hd_file_close(folder);
    return -ENOENT;
}

int hd_file_write_at(int file, const void *bytes, size_t size, uint64_t offset)
{
    if (offset + size > hd_os_limit(RLIMIT_FSIZE))
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        long written =
            HD_SYSCALL(pwrite64, file, (const char *)bytes + done, size - done, offset + done);
        if (written < 0 && written != -EINTR)
            return (int)written;
        done += (size_t)HD_MAX(written, 0);
    }
    return 0;
}

int hd_file_read_text(const char *path, char *text, size_t capacity)
{
    int file = hd_file_open(path, HD_FILE_READ);
    if (file < 0)
        return file;
    long length = HD_SYSCALL(read, file, text, capacity - 1);
    hd_file_close(file);
    text[HD_MAX(length, 0)] = '\0';
    return (int)length;
}

bool hd_file_lock(int file, bool wait)
{
    return HD_SYSCALL(flock, file, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0;
}

hd_file_facts hd_file_describe(int file)
{
    struct stat status = {0};
    long result = HD_SYSCALL(fstat, file, &status);
    if (result < 0)
        return (hd_file_facts){.error = (int)result};
    return (hd_file_facts){S_ISREG(status.st_mode) && status.st_uid == (uid_t)HD_SYSCALL(geteuid),
                           status.st_nlink > 0, (uint64_t)status.st_size,
                           (uint64_t)status.st_blocks * S_BLKSIZE, 0};
}

int hd_file_map_new(int file, size_t *size, void **memory)
{
    /* Under `ulimit -v`, leave nearly all of the address space to the program. */
    size_t allowed = HD_MIN(*size, HD_MIN(hd_os_limit(RLIMIT_FSIZE), hd_os_limit(RLIMIT_AS) / 64));
    long result = HD_SYSCALL(ftruncate, file, allowed);
    if (result == 0)
        result = HD_SYSCALL(mmap, 0, allowed, PROT_NONE, MAP_SHARED, file, 0);
    if (result < 0)
        return (int)result;
    HD_SYSCALL(madvise, result, allowed, MADV_DONTDUMP);
    *size = allowed;
    *memory = (void *)result;
    return 0;
}

const void *hd_file_map_for_reading(int file, size_t size)
{
    long result = HD_SYSCALL(mmap, 0, size, PROT_READ, MAP_SHARED, file, 0);
    return result < 0 ? NULL : (void *)result;
}

void *hd_file_map_for_changing(int file, size_t size)
{
    long result = HD_SYSCALL(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return result < 0 ? NULL : (void *)result;
}

void hd_file_replace_mapping(void *memory, size_t size)
{
    HD_SYSCALL(mmap, memory, size, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

int hd_folder_each(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    long folder = HD_SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return (int)folder;
    _Alignas(struct dirent64) char entries[4096] = {0};
    long size;
    while ((size = HD_SYSCALL(getdents64, folder, entries, sizeof entries)) > 0) {
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            visit(entry->d_name, context);
            offset += entry->d_reclen;
        }
    }
    hd_file_close((int)folder);
    return (int)size;
}
