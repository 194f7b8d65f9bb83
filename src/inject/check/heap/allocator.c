#include "inject/check/heap/allocator.h"

#include "core/base/string_builder.h"
#include "core/os/task.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

hd_allocator hd_next;
_Thread_local volatile bool hd_allocator_was_called;

/* Every sanitizer that has an allocator of its own defines this. */
extern size_t __sanitizer_get_allocated_size(const volatile void *)
    __attribute__((weak, visibility("default")));

#define SANITIZED                                                           \
    "the program is built with a sanitizer, which has a heap of its own.\n" \
    "The sanitizer's checks run instead; build without it to use heddle's."

/* Before glibc 2.34, dlsym allocates. */
static _Alignas(max_align_t) char early[4096];
static _Atomic size_t early_used;

void *hd_allocator_early(size_t size)
{
    size_t rounded = (size / sizeof(max_align_t) + 1) * sizeof(max_align_t);
    size_t start = size < sizeof early ? atomic_fetch_add(&early_used, rounded) : sizeof early;
    return size < sizeof early && start + rounded <= sizeof early ? early + start : NULL;
}

bool hd_allocator_is_early(const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)early < sizeof early;
}

const void *hd_library_around(uintptr_t address, const char **name)
{
    Dl_info about = {0};
    bool found = dladdr((const void *)address, &about) && about.dli_fname;
    if (name)
        *name = found ? hd_file_name(about.dli_fname) : "";
    return found ? about.dli_fbase : NULL;
}

bool hd_allocator_is_sanitizers(void)
{
    return __sanitizer_get_allocated_size != NULL;
}

#define FIND(name) hd_next.name = (__typeof__(hd_next.name))(uintptr_t)dlsym(RTLD_NEXT, #name)

/* The first allocation comes before any second thread, since making a thread allocates. */
bool hd_allocator_find(void)
{
    static volatile bool searching;
    if (searching)
        return false;
    searching = true;
    FIND(malloc);
    FIND(calloc);
    FIND(realloc);
    FIND(free);
    FIND(posix_memalign);
    FIND(aligned_alloc);
    FIND(memalign);
    FIND(malloc_usable_size);
    hd_heap_pid = hd_os_pid();
    if (hd_allocator_is_sanitizers()) {
        hd_heap_give_up(SANITIZED);
        return true;
    }

    hd_next.is_libc = hd_library_around((uintptr_t)hd_next.malloc, NULL) ==
                      hd_library_around((uintptr_t)gnu_get_libc_version, NULL);
    hd_heap = HD_HEAP_FOLLOWED;
    return true;
}

bool hd_allocator_is_interposed(void)
{
    void *(*volatile allocate)(size_t, size_t) = calloc;
    hd_allocator_was_called = false;
    free(allocate(1, 1));
    if (hd_allocator_was_called)
        return true;
    hd_allocator_is_ready();
    hd_heap_give_up(
        hd_allocator_is_sanitizers()
            ? SANITIZED
            : "the program's malloc is linked into it, or preloaded ahead of heddle's.\n"
              "Link the allocator as a shared library, or set LD_PRELOAD before `heddle run`.");
    return false;
}
