/* A stand-in for a hypervisor that takes three tenths of each running thread's time. Preloaded into
 * heddle, it lowers the scheduler's count as such a theft does. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int file, void *buffer, size_t size, off_t offset)
{
    ssize_t length = syscall(SYS_pread64, file, buffer, size, offset);
    char link[32], path[64] = "", text[128] = "", *rest;
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (length <= 0 || length >= (ssize_t)sizeof text ||
        readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "/schedstat"))
        return length;
    memcpy(text, buffer, (size_t)length);
    uint64_t ran_ns = strtoull(text, &rest, 10);
    return snprintf(buffer, size, "%" PRIu64 "%s", ran_ns / 10 * 7, rest);
}
