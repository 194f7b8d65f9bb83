/* Wraps write as Darshan does: with no version, and through RTLD_NEXT. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static long calls;

ssize_t write(int file, const void *data, size_t size)
{
    calls++;
    return ((ssize_t(*)(int, const void *, size_t))dlsym(RTLD_NEXT, "write"))(file, data, size);
}

__attribute__((destructor)) static void tell(void)
{
    if (calls)
        fprintf(stderr, "the other tool saw %ld writes\n", calls);
}
