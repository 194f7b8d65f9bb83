/* Code that would reach libc's allocator without passing heddle. A block that it makes, resizes or
 * frees unseen would cause false findings, and a stale size would harm the program's data. */
#include "inject/check/heap/bypass.h"

#include "core/base/string_builder.h"
#include "inject/check/heap/allocator.h"
#include "inject/check/heap/entry.h"
#include "inject/interpose/linux/probing.h"
#include "inject/runtime/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

HD_DEFINE_NEXT(dlopen)

/* Such a library prefers libc's names to any preloaded ones, from its constructors on. */
static void give_up_for(const char *path)
{
    static char why[NAME_MAX + 160];
    static atomic_flag is_written = ATOMIC_FLAG_INIT;
    if (!hd_allocator_is_ready() || hd_heap != HD_HEAP_FOLLOWED)
        return;
    if (atomic_flag_test_and_set(&is_written)) {
        hd_heap = HD_HEAP_OFF;
        return;
    }
    hd_string_builder words = hd_string_builder_start(why, sizeof why);
    hd_append(&words, hd_file_name(path));
    hd_append(&words, " is opened with RTLD_DEEPBIND, so its malloc and free bypass heddle.\n"
                      "Open it without that flag.");
    hd_heap_give_up(why);
}

hd_opener *heddle_heap_before_dlopen(const char *path, int flags)
{
    int kept_errno = errno;
    if (path && (flags & (RTLD_DEEPBIND | RTLD_NOLOAD)) == RTLD_DEEPBIND)
        give_up_for(path);
    hd_opener *next = next_dlopen();
    errno = kept_errno;
    return next;
}

#define PAIR(theirs, ours)                                                \
    {                                                                     \
#theirs, (uintptr_t)hd_next.theirs, (uintptr_t)heddle_heap_##ours \
    }

/* Python's ctypes, for one, asks libc itself for malloc and free. */
static void *answer_with_ours(const hd_dlsym_question *question)
{
    if (question->handle == RTLD_NEXT || question->handle == RTLD_DEFAULT)
        return NULL;
    const struct {
        const char *name;
        uintptr_t theirs, ours;
    } pairs[] = {PAIR(malloc, malloc),
                 PAIR(calloc, calloc),
                 PAIR(realloc, realloc),
                 PAIR(free, free),
                 PAIR(posix_memalign, posix_memalign),
                 PAIR(memalign, memalign),
                 PAIR(aligned_alloc, aligned_alloc),
                 PAIR(malloc_usable_size, usable_size)};
    for (size_t i = 0; i < HD_COUNT(pairs); i++) {
        if (strcmp(question->name, pairs[i].name) == 0 &&
            (uintptr_t)question->real_dlsym(question->handle, question->name) == pairs[i].theirs)
            return (void *)pairs[i].ours;
    }
    return NULL;
}

void hd_bypass_watch_lookups(void)
{
    static hd_dlsym_answerer answerer = {.answer = answer_with_ours};
    /* Another allocator may itself look up the one that it builds on. */
    if (hd_next.is_libc)
        hd_dlsym_add_answerer(&answerer);
}
