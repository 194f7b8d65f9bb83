#include "inject/io/streams.h"

#include "inject/interpose/linux/loader.h"
#include "inject/io/calls.h"
#include "inject/python/interpreter.h"
#include "inject/python/script_end.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <unistd.h>

/* Of glibc's struct _IO_jump_t, the part that makes system calls, and the words before it. */
#define WORDS_BEFORE 12
typedef struct {
    int (*sync)(FILE *stream);
    int (*allocate)(FILE *stream);
    ssize_t (*read)(FILE *stream, void *data, ssize_t size);
    ssize_t (*write)(FILE *stream, const void *data, ssize_t size);
    off64_t (*seek)(FILE *stream, off64_t offset, int whence);
    int (*close)(FILE *stream);
} system_functions;

static system_functions glibcs;
static _Atomic bool has_counted_ahead;

/* What was counted of each stream before it was written. */
#define STREAMS_AHEAD 64
static struct {
    const FILE *_Atomic stream;
    size_t bytes;
} ahead[STREAMS_AHEAD];

/* Makes sure that the stream's next `size` bytes have been counted. Returns how many have, or NULL
 * past the limit. */
static size_t *count_ahead(FILE *stream, size_t size)
{
    for (int i = 0; i < STREAMS_AHEAD; i++) {
        const FILE *held = NULL;
        if (!atomic_compare_exchange_strong(&ahead[i].stream, &held, stream) && held != stream)
            continue;
        if (size > ahead[i].bytes)
            hd_io_count_ahead(stream->_fileno, size - ahead[i].bytes);
        ahead[i].bytes = HD_MAX(size, ahead[i].bytes);
        return &ahead[i].bytes;
    }
    if (!has_counted_ahead)
        hd_io_count_ahead(stream->_fileno, size);
    return NULL;
}

#define ENTER(call, name, operation, stream)                                                       \
    hd_io_enter(call, #name, operation, (stream)->_fileno, (uintptr_t)__builtin_return_address(0), \
                (uintptr_t)glibcs.name)

static ssize_t on_read(FILE *stream, void *data, ssize_t size)
{
    hd_io_call call;
    ENTER(&call, read, HD_IO_READ, stream);
    ssize_t result = glibcs.read(stream, data, size);
    hd_io_leave_transfer(&call, result);
    return result;
}

/* glibc's function goes on after a short write, and returns what it wrote before any failure. */
static ssize_t on_write(FILE *stream, const void *data, ssize_t size)
{
    if (HD_UNLIKELY(has_counted_ahead)) {
        size_t *counted = hd_process_owns_segment() ? count_ahead(stream, (size_t)size) : NULL;
        if (counted)
            *counted -= (size_t)size;
        return glibcs.write(stream, data, size);
    }
    hd_io_call call;
    ENTER(&call, write, HD_IO_WRITE, stream);
    ssize_t result = glibcs.write(stream, data, size);
    hd_io_leave_transfer(&call, result == 0 && size > 0 ? -1 : result);
    return result;
}

static off64_t on_seek(FILE *stream, off64_t offset, int whence)
{
    hd_io_call call;
    ENTER(&call, seek, HD_IO_SEEK, stream);
    off64_t result = glibcs.seek(stream, offset, whence);
    hd_io_leave(&call, result);
    return result;
}

static int on_close(FILE *stream)
{
    if (!hd_descriptor_file(stream->_fileno))
        return glibcs.close(stream);
    hd_io_call call;
    ENTER(&call, close, HD_IO_METADATA, stream);
    hd_descriptors_forget((unsigned)stream->_fileno, (unsigned)stream->_fileno);
    int result = glibcs.close(stream);
    hd_io_leave(&call, result);
    return result;
}

static int on_sync(FILE *stream)
{
    if (stream == stdout)
        hd_script_end_at_flush();
    return glibcs.sync(stream);
}

static hd_any_function function_named(const char *name)
{
    return (hd_any_function)(uintptr_t)dlsym(RTLD_NEXT, name);
}

/* The loader makes only whole pages read-only. */
static bool is_sealed(const hd_loaded_image *libc, uintptr_t address)
{
    return hd_loaded_image_is_constant(libc, address | (uintptr_t)(getpagesize() - 1));
}

static system_functions *table_named(const char *name)
{
    uintptr_t *words = dlsym(RTLD_NEXT, name);
    system_functions *table = words ? (system_functions *)(words + WORDS_BEFORE) : NULL;
    return table && table->read == glibcs.read && table->write == glibcs.write &&
                   table->seek == glibcs.seek && table->close == glibcs.close
               ? table
               : NULL;
}

void hd_streams_hook(void)
{
    glibcs = (system_functions){(__typeof__(glibcs.sync))function_named("_IO_file_sync"),
                                NULL,
                                (__typeof__(glibcs.read))function_named("_IO_file_read"),
                                (__typeof__(glibcs.write))function_named("_IO_file_write"),
                                (__typeof__(glibcs.seek))function_named("_IO_file_seek"),
                                (__typeof__(glibcs.close))function_named("_IO_file_close")};
    system_functions *narrow = table_named("_IO_file_jumps"),
                     *wide = table_named("_IO_wfile_jumps");
    if (!narrow || !wide)
        return;
    uintptr_t start = HD_MIN((uintptr_t)narrow, (uintptr_t)wide) & -(uintptr_t)getpagesize();
    uintptr_t end = HD_MAX((uintptr_t)(narrow + 1), (uintptr_t)(wide + 1));
    hd_loaded_image libc = hd_loader_library_holding((uintptr_t)narrow).image;
    bool sealed = is_sealed(&libc, start);
    if (sealed != is_sealed(&libc, end - 1) ||
        mprotect((void *)start, end - start, PROT_READ | PROT_WRITE) != 0)
        return;
    /* Another library's constructor may have started a thread, which must find whole words. */
    for (int i = 0; i < 2; i++) {
        volatile system_functions *table = i ? wide : narrow;
        table->read = on_read;
        table->write = on_write;
        table->seek = on_seek;
        table->close = on_close;
    }
    if (hd_python_runs_script() && narrow->sync == glibcs.sync)
        ((volatile system_functions *)narrow)->sync = on_sync;
    if (sealed)
        mprotect((void *)start, end - start, PROT_READ);
}

/* glibc's list of streams, which exit() is about to lock too. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern FILE *_IO_list_all;
void _IO_list_lock(void);
void _IO_list_unlock(void);
// NOLINTEND(bugprone-reserved-identifier)

void hd_streams_count_unwritten(void)
{
    _IO_list_lock();
    for (FILE *stream = _IO_list_all; stream; stream = stream->_chain) {
        if (stream->_fileno >= 0 && __fwriting(stream) && __fpending(stream) > 0)
            count_ahead(stream, __fpending(stream));
    }
    _IO_list_unlock();
    has_counted_ahead = true;
}
