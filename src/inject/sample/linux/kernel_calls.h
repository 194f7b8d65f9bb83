/* The functions of libc that commonly work long in the kernel. libheddle-kernel-calls.so has their
 * names, and jumps to heddle_kernel_call_<name> in the main library. Include this first. */
#pragma once

#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include "core/base/attributes.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#define KERNEL_CALLS(X)                                                                          \
    X(ssize_t, read, (int file, void *data, size_t size), (file, data, size))                    \
    X(ssize_t, write, (int file, const void *data, size_t size), (file, data, size))             \
    X(ssize_t, pread, (int file, void *data, size_t size, off_t at), (file, data, size, at))     \
    X(ssize_t, pread64, (int file, void *data, size_t size, off64_t at), (file, data, size, at)) \
    X(ssize_t, pwrite, (int file, const void *data, size_t size, off_t at),                      \
      (file, data, size, at))                                                                    \
    X(ssize_t, pwrite64, (int file, const void *data, size_t size, off64_t at),                  \
      (file, data, size, at))                                                                    \
    X(ssize_t, readv, (int file, const struct iovec *parts, int count), (file, parts, count))    \
    X(ssize_t, writev, (int file, const struct iovec *parts, int count), (file, parts, count))   \
    X(ssize_t, recv, (int file, void *data, size_t size, int flags), (file, data, size, flags))  \
    X(ssize_t, send, (int file, const void *data, size_t size, int flags),                       \
      (file, data, size, flags))                                                                 \
    X(int, fsync, (int file), (file))

#define STREAM_CALLS(X)                                                            \
    X(size_t, fread, (void *data, size_t size, size_t count, FILE *stream),        \
      (data, size, count, stream))                                                 \
    X(size_t, fwrite, (const void *data, size_t size, size_t count, FILE *stream), \
      (data, size, count, stream))

// NOLINTNEXTLINE(bugprone-macro-parentheses): `parameters` has its own.
#define HD_DECLARE(type, name, parameters, arguments) \
    HD_EXPORT type heddle_kernel_call_##name parameters;
KERNEL_CALLS(HD_DECLARE)
STREAM_CALLS(HD_DECLARE)
#undef HD_DECLARE
