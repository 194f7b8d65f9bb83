/* The wrappers of libc's functions for files. Those of stdio's reads and writes are in streams.c.
 */
#undef _FILE_OFFSET_BITS
#include "inject/fault/holdings.h"
#include "inject/io/calls.h"
#include "inject/io/functions.h"
#include "inject/python/fork_warning.h"
#include "inject/python/script_end.h"
#include "inject/sample/linux/ticks.h"

#include <aio.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/uio.h>

/* The flag of close_range that closes nothing yet. */
#define ONLY_ON_EXEC 4
#define STANDARD_ERROR 2

/* A name may be read only if the kernel has read it. */
static const char *readable(const char *name, long result)
{
    return result >= 0 || errno == ENOENT || errno == EEXIST || errno == ENOTDIR ||
                   errno == EACCES || errno == EISDIR || errno == ENOTEMPTY
               ? name
               : NULL;
}

static void forget(int descriptor)
{
    hd_descriptors_forget((unsigned)descriptor, (unsigned)descriptor);
    hd_descriptor_note_origin(descriptor, HD_NODE_ROOT);
}

/* Returns `result`, which is that of a call that makes descriptors. */
static int checked(int result)
{
    if (result < 0 && errno == EMFILE)
        hd_note_shortage(HD_RESOURCE_DESCRIPTOR);
    return result;
}

/* `result` lies in the frame of the wrapper of `name`. */
static void note_new(const char *name, const int *descriptors, int count, const int *result)
{
    hd_node_id path = checked(*result) >= 0 ? hd_io_path_of(name, (uintptr_t)result) : HD_NODE_ROOT;
    for (int i = 0; *result >= 0 && i < count; i++) {
        forget(descriptors[i]);
        hd_descriptor_note_origin(descriptors[i], path);
    }
}

/* fileno() would set errno for a stream that has no descriptor. */
static int descriptor_of(const FILE *stream)
{
    return stream ? stream->_fileno : -1;
}

static int descriptor_of_folder(DIR *folder)
{
    return folder ? dirfd(folder) : -1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments have their own. */

/* `shown` is the name in a call path. `leave` may use `call` and `result`. */
#define BODY(type, name, since, shown, operation, descriptor, before, arguments, leave)       \
    __typeof__(hd_io_wrap_##name##_##since) *next = HD_IO_NEXT(name, since);                  \
    hd_io_call call;                                                                          \
    hd_io_enter(&call, #shown, operation, descriptor, (uintptr_t)__builtin_return_address(0), \
                (uintptr_t)next);                                                             \
    before;                                                                                   \
    type result = next arguments;                                                             \
    leave;                                                                                    \
    return result;

#define ON_FILE(type, name, since, until, shown, operation, parameters, arguments, leave) \
    HD_IO_WRAPPER(type, name, since, until, parameters)                                   \
    {                                                                                     \
        BODY(type, name, since, shown, operation, file, , arguments, leave)               \
    }
#define READS(name, since, shown, parameters, arguments)                       \
    ON_FILE(ssize_t, name, since, 0, shown, HD_IO_READ, parameters, arguments, \
            hd_io_leave_transfer(&call, result))
#define WRITES(name, since, shown, parameters, arguments)                       \
    ON_FILE(ssize_t, name, since, 0, shown, HD_IO_WRITE, parameters, arguments, \
            hd_io_leave_transfer(&call, result))
#define COPIES(name, since, shown, parameters, arguments)                       \
    ON_FILE(ssize_t, name, since, 0, shown, HD_IO_WRITE, parameters, arguments, \
            hd_io_leave_copy(&call, source, result))
#define SYNCS(name, since, parameters, arguments)                         \
    ON_FILE(int, name, since, 0, name, HD_IO_SYNC, parameters, arguments, \
            hd_io_leave(&call, result))
#define ABOUT_FILE(name, since, until, shown, parameters, arguments)               \
    ON_FILE(int, name, since, until, shown, HD_IO_METADATA, parameters, arguments, \
            hd_io_leave(&call, result ? -1 : 0))

#define ASKS_OF_NAME(type, status, name, since, until, shown, folder, parameters, arguments) \
    HD_IO_WRAPPER(type, name, since, until, parameters)                                      \
    {                                                                                        \
        BODY(type, name, since, shown, HD_IO_METADATA, HD_NO_DESCRIPTOR, , arguments,        \
             hd_io_leave_named(&call, folder, readable(path, status), status))               \
    }
#define ABOUT_NAME(...) ASKS_OF_NAME(int, result, __VA_ARGS__)

#define OPEN_BODY(type, name, since, shown, before, folder, path, flags, opened, arguments) \
    BODY(type, name, since, shown, HD_IO_OPEN, HD_NO_DESCRIPTOR, before, arguments,         \
         hd_io_leave_open(&call, folder, readable(path, opened), flags, checked(opened)))
#define OPENS(type, name, since, shown, folder, path, flags, opened, parameters, arguments) \
    HD_IO_WRAPPER(type, name, since, 0, parameters)                                         \
    {                                                                                       \
        OPEN_BODY(type, name, since, shown, , folder, path, flags, opened, arguments)       \
    }
#define OPENS_WITH_MODE(name, since, shown, folder, parameters, arguments)           \
    HD_IO_WRAPPER(int, name, since, 0, parameters)                                   \
    {                                                                                \
        va_list rest;                                                                \
        va_start(rest, flags);                                                       \
        bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;         \
        mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                           \
        va_end(rest);                                                                \
        OPEN_BODY(int, name, since, shown, , folder, path, flags, result, arguments) \
    }
#define OPENS_STREAM(name)                                                                       \
    HD_IO_WRAPPER(FILE *, name, 2, 0, (const char *path, const char *mode))                      \
    {                                                                                            \
        if (HD_UNLIKELY(hd_python_would_miscount((uintptr_t)__builtin_return_address(0), path))) \
            return NULL;                                                                         \
        OPEN_BODY(FILE *, name, 2, fopen, , AT_FDCWD, path, 0, descriptor_of(result),            \
                  (path, mode))                                                                  \
    }
#define REOPENS(name)                                                                             \
    HD_IO_WRAPPER(FILE *, name, 2, 0, (const char *path, const char *mode, FILE *stream))         \
    {                                                                                             \
        int old = descriptor_of(stream);                                                          \
        BODY(FILE *, name, 2, freopen, HD_IO_OPEN, HD_NO_DESCRIPTOR, , (path, mode, stream),      \
             (forget(old),                                                                        \
              hd_io_leave_open(&call, AT_FDCWD, result ? path : NULL, 0, descriptor_of(result)))) \
    }

/* These are not counted. They give a name or a number a new meaning, whose last may have ended
 * unseen.
 */
#define REDEFINES(type, name, since, parameters, arguments, after) \
    HD_IO_WRAPPER(type, name, since, 0, parameters)                \
    {                                                              \
        type result = HD_IO_NEXT(name, since) arguments;           \
        after;                                                     \
        return result;                                             \
    }

/* These only claim the ticks that an old kernel drops. */
#define ON_SOCKET(name, parameters, arguments)                   \
    HD_IO_WRAPPER(ssize_t, name, 2, 0, parameters)               \
    {                                                            \
        if (!hd_sampler_misses_kernel())                         \
            return HD_IO_NEXT(name, 2) arguments;                \
        hd_sampler_enter_kernel();                               \
        ssize_t result = HD_IO_NEXT(name, 2) arguments;          \
        hd_sampler_leave_kernel((uintptr_t)HD_IO_NEXT(name, 2)); \
        return result;                                           \
    }

/* Another thread makes the system call, and only this function tells how it ended. glibc notes the
 * operation in the request, with a higher bit for the 64-bit functions. */
#define COMPLETES(name, since)                                                              \
    HD_IO_WRAPPER(ssize_t, name, since, (since) < 34 ? 34 : 0, (struct aiocb * request))    \
    {                                                                                       \
        int code = request->aio_lio_opcode & 127;                                           \
        hd_io_operation operation =                                                         \
            code == LIO_READ ? HD_IO_READ : (code == LIO_WRITE ? HD_IO_WRITE : HD_IO_SYNC); \
        BODY(ssize_t, name, since, aio_return, operation, request->aio_fildes, , (request), \
             hd_io_leave(&call, result))                                                    \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* Most functions have a twin for 64-bit offsets, which differs only in its name here. */
#define BOTH(KIND, name, twin, ...) KIND(name, __VA_ARGS__) KIND(twin, __VA_ARGS__)
#define BOTH_OPEN(type, name, twin, ...) \
    OPENS(type, name, __VA_ARGS__) OPENS(type, twin, __VA_ARGS__)

// clang-format off
READS(read, 2, read, (int file, void *data, size_t size), (file, data, size))
READS(__read_chk, 4, read, (int file, void *data, size_t size, size_t room), (file, data, size, room))
READS(readv, 2, readv, (int file, const void *parts, int count), (file, parts, count))
BOTH(READS, pread, pread64, 2, pread, (int file, void *data, size_t size, off_t at), (file, data, size, at))
BOTH(READS, __pread_chk, __pread64_chk, 4, pread,
     (int file, void *data, size_t size, off_t at, size_t room), (file, data, size, at, room))
BOTH(READS, preadv, preadv64, 10, preadv,
     (int file, const void *parts, int count, off_t at), (file, parts, count, at))
BOTH(READS, preadv2, preadv64v2, 26, preadv2,
     (int file, const void *parts, int count, off_t at, int flags), (file, parts, count, at, flags))

HD_IO_WRAPPER(ssize_t, write, 2, 0, (int file, const void *data, size_t size))
{
    if (HD_UNLIKELY(file == STANDARD_ERROR))
        hd_script_end_at_error_output(data, size);
    BODY(ssize_t, write, 2, write, HD_IO_WRITE, file, , (file, data, size),
         hd_io_leave_transfer(&call, result))
}
WRITES(writev, 2, writev, (int file, const void *parts, int count), (file, parts, count))
BOTH(WRITES, pwrite, pwrite64, 2, pwrite,
     (int file, const void *data, size_t size, off_t at), (file, data, size, at))
BOTH(WRITES, pwritev, pwritev64, 10, pwritev,
     (int file, const void *parts, int count, off_t at), (file, parts, count, at))
BOTH(WRITES, pwritev2, pwritev64v2, 26, pwritev2,
     (int file, const void *parts, int count, off_t at, int flags), (file, parts, count, at, flags))

COPIES(sendfile, 2, sendfile, (int file, int source, off_t *at, size_t size), (file, source, at, size))
COPIES(sendfile64, 3, sendfile, (int file, int source, off_t *at, size_t size), (file, source, at, size))
COPIES(copy_file_range, 27, copy_file_range,
       (int source, off_t *from, int file, off_t *to, size_t size, unsigned flags),
       (source, from, file, to, size, flags))
BOTH(COMPLETES, aio_return, aio_return64, 2)
BOTH(COMPLETES, aio_return, aio_return64, 34)

SYNCS(fsync, 2, (int file), (file))
SYNCS(fdatasync, 2, (int file), (file))
SYNCS(syncfs, 14, (int file), (file))
SYNCS(sync_file_range, 6, (int file, off_t at, off_t size, unsigned flags), (file, at, size, flags))

ON_FILE(off_t, lseek, 2, 0, lseek, HD_IO_SEEK, (int file, off_t at, int whence), (file, at, whence),
        hd_io_leave(&call, result))
ON_FILE(off_t, lseek64, 2, 0, lseek, HD_IO_SEEK, (int file, off_t at, int whence), (file, at, whence),
        hd_io_leave(&call, result))

BOTH(OPENS_WITH_MODE, open, open64, 2, open, AT_FDCWD, (const char *path, int flags, ...), (path, flags, mode))
BOTH(OPENS_WITH_MODE, openat, openat64, 4, openat, folder,
     (int folder, const char *path, int flags, ...), (folder, path, flags, mode))
BOTH_OPEN(int, __open_2, __open64_2, 7, open, AT_FDCWD, path, flags, result,
          (const char *path, int flags), (path, flags))
BOTH_OPEN(int, __openat_2, __openat64_2, 7, openat, folder, path, flags, result,
          (int folder, const char *path, int flags), (folder, path, flags))
BOTH_OPEN(int, creat, creat64, 2, creat, AT_FDCWD, path, 0, result, (const char *path, mode_t mode), (path, mode))
OPENS_STREAM(fopen)
OPENS_STREAM(fopen64)
BOTH_OPEN(FILE *, tmpfile, tmpfile64, 2, tmpfile, AT_FDCWD, NULL, 0, descriptor_of(result), (void), ())
BOTH_OPEN(int, mkstemp, mkstemp64, 2, mkstemp, AT_FDCWD, path, 0, result, (char *path), (path))
BOTH_OPEN(int, mkostemp, mkostemp64, 7, mkstemp, AT_FDCWD, path, flags, result,
          (char *path, int flags), (path, flags))
BOTH_OPEN(int, mkstemps, mkstemps64, 11, mkstemp, AT_FDCWD, path, 0, result,
          (char *path, int suffix), (path, suffix))
OPENS(DIR *, opendir, 2, opendir, AT_FDCWD, path, 0, descriptor_of_folder(result), (const char *path), (path))
REOPENS(freopen)
REOPENS(freopen64)

BOTH(ABOUT_FILE, fstat, fstat64, 33, 0, fstat, (int file, void *facts), (file, facts))
BOTH(ABOUT_FILE, __fxstat, __fxstat64, 2, 33, fstat, (int layout, int file, void *facts), (layout, file, facts))
BOTH(ABOUT_FILE, ftruncate, ftruncate64, 2, 0, ftruncate, (int file, off_t size), (file, size))
BOTH(ABOUT_FILE, fallocate, fallocate64, 10, 0, fallocate,
     (int file, int mode, off_t at, off_t size), (file, mode, at, size))
BOTH(ABOUT_FILE, posix_fallocate, posix_fallocate64, 2, 0, posix_fallocate,
     (int file, off_t at, off_t size), (file, at, size))

BOTH(ABOUT_NAME, stat, stat64, 33, 0, stat, AT_FDCWD, (const char *path, void *facts), (path, facts))
BOTH(ABOUT_NAME, lstat, lstat64, 33, 0, lstat, AT_FDCWD, (const char *path, void *facts), (path, facts))
BOTH(ABOUT_NAME, fstatat, fstatat64, 33, 0, fstatat, folder,
     (int folder, const char *path, void *facts, int flags), (folder, path, facts, flags))
BOTH(ABOUT_NAME, __xstat, __xstat64, 2, 33, stat, AT_FDCWD,
     (int layout, const char *path, void *facts), (layout, path, facts))
BOTH(ABOUT_NAME, __lxstat, __lxstat64, 2, 33, lstat, AT_FDCWD,
     (int layout, const char *path, void *facts), (layout, path, facts))
BOTH(ABOUT_NAME, __fxstatat, __fxstatat64, 4, 33, fstatat, folder,
     (int layout, int folder, const char *path, void *facts, int flags), (layout, folder, path, facts, flags))
ABOUT_NAME(statx, 28, 0, statx, folder,
           (int folder, const char *path, int flags, unsigned mask, void *facts), (folder, path, flags, mask, facts))
ABOUT_NAME(access, 2, 0, access, AT_FDCWD, (const char *path, int mode), (path, mode))
ABOUT_NAME(faccessat, 4, 0, faccessat, folder,
           (int folder, const char *path, int mode, int flags), (folder, path, mode, flags))
BOTH(ABOUT_NAME, truncate, truncate64, 2, 0, truncate, AT_FDCWD, (const char *path, off_t size), (path, size))
ABOUT_NAME(unlink, 2, 0, unlink, AT_FDCWD, (const char *path), (path))
ABOUT_NAME(unlinkat, 4, 0, unlinkat, folder, (int folder, const char *path, int flags), (folder, path, flags))
ABOUT_NAME(remove, 2, 0, remove, AT_FDCWD, (const char *path), (path))
ABOUT_NAME(rename, 2, 0, rename, AT_FDCWD, (const char *path, const char *to), (path, to))
ABOUT_NAME(renameat, 4, 0, renameat, folder,
           (int folder, const char *path, int into, const char *to), (folder, path, into, to))
ABOUT_NAME(mkdir, 2, 0, mkdir, AT_FDCWD, (const char *path, mode_t mode), (path, mode))
ABOUT_NAME(mkdirat, 4, 0, mkdirat, folder, (int folder, const char *path, mode_t mode), (folder, path, mode))
ABOUT_NAME(renameat2, 28, 0, renameat, folder,
           (int folder, const char *path, int into, const char *to, unsigned flags), (folder, path, into, to, flags))
ABOUT_NAME(link, 2, 0, link, AT_FDCWD, (const char *old, const char *path), (old, path))
ABOUT_NAME(symlink, 2, 0, symlink, AT_FDCWD, (const char *old, const char *path), (old, path))
ABOUT_NAME(chmod, 2, 0, chmod, AT_FDCWD, (const char *path, mode_t mode), (path, mode))
ABOUT_NAME(utimensat, 6, 0, utimensat, folder,
           (int folder, const char *path, const void *times, int flags), (folder, path, times, flags))
ASKS_OF_NAME(ssize_t, result, readlink, 2, 0, readlink, AT_FDCWD,
             (const char *path, char *text, size_t size), (path, text, size))
ASKS_OF_NAME(char *, result ? 0 : -1, realpath, 3, 0, realpath, AT_FDCWD, (const char *path, char *whole), (path, whole))
ABOUT_NAME(rmdir, 2, 0, rmdir, AT_FDCWD, (const char *path), (path))

REDEFINES(int, chdir, 2, (const char *path), (path), hd_files_note_new_folder())
REDEFINES(int, fchdir, 2, (int folder), (folder), hd_files_note_new_folder())
REDEFINES(int, dup, 2, (int old), (old), note_new("dup", &result, 1, &result))
REDEFINES(int, dup2, 2, (int old, int file), (old, file), forget(result))
REDEFINES(int, dup3, 9, (int old, int file, int flags), (old, file, flags), forget(result))
REDEFINES(int, pipe, 2, (int *ends), (ends), note_new("pipe", ends, 2, &result))
REDEFINES(int, pipe2, 9, (int *ends, int flags), (ends, flags), note_new("pipe", ends, 2, &result))
REDEFINES(int, socket, 2, (int domain, int type, int protocol), (domain, type, protocol),
          note_new("socket", &result, 1, &result))
REDEFINES(int, socketpair, 2, (int domain, int type, int protocol, int *ends), (domain, type, protocol, ends),
          note_new("socketpair", ends, 2, &result))
REDEFINES(int, accept, 2, (int listener, void *address, void *size), (listener, address, size),
          note_new("accept", &result, 1, &result))
REDEFINES(int, accept4, 10, (int listener, void *address, void *size, int flags), (listener, address, size, flags),
          note_new("accept", &result, 1, &result))

ON_SOCKET(recv, (int file, void *data, size_t size, int flags), (file, data, size, flags))
ON_SOCKET(send, (int file, const void *data, size_t size, int flags), (file, data, size, flags))
// clang-format on

/* A number is forgotten before it is closed, since another thread may get it at once. One that was
 * never used is not worth a look-up. */
HD_IO_WRAPPER(int, close, 2, 0, (int file))
{
    hd_descriptor_note_origin(file, HD_NODE_ROOT);
    if (!hd_descriptor_file(file))
        return HD_IO_NEXT(close, 2)(file);
    BODY(int, close, 2, close, HD_IO_METADATA, file, forget(file), (file),
         hd_io_leave(&call, result))
}

HD_IO_WRAPPER(int, closedir, 2, 0, (DIR * folder))
{
    forget(descriptor_of_folder(folder));
    return HD_IO_NEXT(closedir, 2)(folder);
}

HD_IO_WRAPPER(int, pclose, 2, 0, (FILE * stream))
{
    forget(descriptor_of(stream));
    return HD_IO_NEXT(pclose, 2)(stream);
}

HD_IO_WRAPPER(int, close_range, 34, 0, (unsigned first, unsigned last, int flags))
{
    if (!(flags & ONLY_ON_EXEC))
        hd_descriptors_forget(first, last);
    return HD_IO_NEXT(close_range, 34)(first, last, flags);
}

HD_IO_WRAPPER(void, closefrom, 34, 0, (int first))
{
    hd_descriptors_forget((unsigned)HD_MAX(first, 0), UINT_MAX);
    HD_IO_NEXT(closefrom, 34)(first);
}
