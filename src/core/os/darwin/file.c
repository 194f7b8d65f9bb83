#include "core/os/file.h"

#include "core/base/attributes.h"
#include "core/os/darwin/calls.h"
#include "core/os/resource_limit.h"

#include <fcntl.h>
#include <mach/port.h>
#include <sys/attr.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int fileport_makeport(int file, mach_port_t *port); /* from <sys/fileport.h> */

/* The objects of shm_open cannot be listed or locked. */
const char hd_shared_memory_folder[] = "/private/tmp";

int hd_file_open_in(int folder, const char *name, hd_file_mode mode)
{
    static const int flags[] = {[HD_FILE_READ] = O_RDONLY | O_NONBLOCK,
                                [HD_FILE_REWRITE] = O_WRONLY | O_CREAT | O_TRUNC,
                                [HD_FILE_NEW] = O_RDWR | O_CREAT | O_EXCL,
                                [HD_FILE_CHANGE] = O_RDWR | O_NONBLOCK};
    HD_KEEP_ERRNO;
    return hd_result(openat(folder, name, flags[mode] | O_CLOEXEC | O_NOFOLLOW, 0600));
}

int hd_file_open(const char *path, hd_file_mode mode)
{
    return hd_file_open_in(AT_FDCWD, path, mode);
}

int hd_file_close(int file)
{
    HD_KEEP_ERRNO;
    return hd_result(close(file));
}

int hd_file_remove(const char *path)
{
    HD_KEEP_ERRNO;
    return hd_result(unlink(path));
}

int hd_folder_make_in(int folder, const char *name)
{
    HD_KEEP_ERRNO;
    return hd_result(mkdirat(folder, name, 0700));
}

int hd_folder_open_own(const char *path)
{
    HD_KEEP_ERRNO;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return errno == ENOTDIR || errno == ELOOP ? -ENOENT : -errno;
    struct stat status;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid())
        return folder;
    close(folder);
    return -ENOENT;
}

int hd_file_write_at(int file, const void *bytes, size_t size, uint64_t offset)
{
    HD_KEEP_ERRNO;
    if (offset + size > hd_os_limit(RLIMIT_FSIZE))
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return -errno;
        done += (size_t)HD_MAX(written, 0);
    }
    return 0;
}

int hd_file_read_text(const char *path, char *text, size_t capacity)
{
    HD_KEEP_ERRNO;
    int file = hd_file_open(path, HD_FILE_READ);
    if (file < 0)
        return file;
    int length = hd_result(read(file, text, capacity - 1));
    close(file);
    text[HD_MAX(length, 0)] = '\0';
    return length;
}

bool hd_file_lock(int file, bool wait)
{
    HD_KEEP_ERRNO;
    return flock(file, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0;
}

/* Pages that are not written out yet have no blocks, and reading a hole needs no room. */
hd_file_facts hd_file_describe(int file)
{
    HD_KEEP_ERRNO;
    struct stat status;
    if (fstat(file, &status) != 0)
        return (hd_file_facts){.error = -errno};
    return (hd_file_facts){.mine = S_ISREG(status.st_mode) && status.st_uid == geteuid(),
                           .has_name = status.st_nlink > 0,
                           .size = (uint64_t)status.st_size,
                           .stored = (uint64_t)status.st_size};
}

int hd_file_map_new(int file, size_t *size, void **memory)
{
    HD_KEEP_ERRNO;
    size_t allowed = HD_MIN(*size, hd_os_limit(RLIMIT_FSIZE));
    /* A mapping does not keep the file's lock here. A port does, until an exec or the end of the
     * process, and the program can neither see it nor pass it to a child. */
    mach_port_t lock_holder;
    if (ftruncate(file, (off_t)allowed) != 0 || fileport_makeport(file, &lock_holder) != 0)
        return -errno;
    void *mapped = mmap(NULL, allowed, PROT_NONE, MAP_SHARED, file, 0);
    if (mapped == MAP_FAILED)
        return -errno;
    *size = allowed;
    *memory = mapped;
    return 0;
}

const void *hd_file_map_for_reading(int file, size_t size)
{
    HD_KEEP_ERRNO;
    void *mapped = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void *hd_file_map_for_changing(int file, size_t size)
{
    HD_KEEP_ERRNO;
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void hd_file_replace_mapping(void *memory, size_t size)
{
    HD_KEEP_ERRNO;
    (void)mmap(memory, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANON, -1, 0);
}

/* opendir would allocate. */
int hd_folder_each(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    typedef struct {
        uint32_t size;
        attribute_set_t given;
        attrreference_t name;
    } entry;
    HD_KEEP_ERRNO;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -errno;
    struct attrlist wanted = {.bitmapcount = ATTR_BIT_MAP_COUNT,
                              .commonattr = ATTR_CMN_RETURNED_ATTRS | ATTR_CMN_NAME};
    _Alignas(8) char entries[4096];
    int count;
    while ((count = getattrlistbulk(folder, &wanted, entries, sizeof entries, 0)) > 0) {
        for (const char *at = entries; count > 0; count--, at += ((const entry *)at)->size) {
            const entry *found = (const entry *)at;
            if (found->given.commonattr & ATTR_CMN_NAME)
                visit((const char *)&found->name + found->name.attr_dataoffset, context);
        }
    }
    int result = hd_result(count);
    close(folder);
    return result;
}
