/* Names from symbol tables, each read once. Signal-safe. */
#include <heddle/backtrace.h>

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/memory/arena.h"
#include "lib/loaded.h"
#include "lib/platform.h"
#include "lib/print.h"

#include <errno.h>
#include <string.h>

#define NOTICE_WORDS_MAX 160

typedef struct {
    const hd_symbol_table *table;
    const char *notice;
} reading;

/* This may pass, so it is not kept. */
static const char no_descriptor[] =
    "cannot name the code: too many files are open. See `ulimit -n`.";

static const reading *_Atomic readings[1 << HD_MODULE_INDEX_BITS];

static const char *notice_for(const char *path, const char *problem)
{
    size_t capacity = strlen(path) + NOTICE_WORDS_MAX;
    char *text = hd_arena_allocate(capacity);
    if (!text)
        return problem;
    hd_format_into(text, capacity, "cannot name the code in %s: %s. Put the build that ran there.",
                   path, problem);
    return text;
}

static reading read_file(hd_loaded loaded)
{
    const char *path = loaded.module->path, *problem;
    if (*path != '/')
        return (reading){0};
    int saved_errno = errno;
    errno = 0;
    const hd_symbol_table *table = hd_platform_read_symbols(path, loaded.image, &problem);
    bool lacks_descriptor = !table && (errno == EMFILE || errno == ENFILE);
    errno = saved_errno;
    if (lacks_descriptor)
        return (reading){.notice = no_descriptor};
    return (reading){table, table ? NULL : notice_for(path, problem)};
}

/* Threads that race each read the file, so that none waits for another. */
static reading reading_of(hd_loaded loaded)
{
    const reading *known = readings[loaded.index];
    if (known)
        return *known;
    reading fresh = read_file(loaded);
    reading *kept = fresh.notice == no_descriptor ? NULL : hd_arena_allocate(sizeof *kept);
    if (kept) {
        *kept = fresh;
        readings[loaded.index] = kept;
    }
    return fresh;
}

HD_EXPORT heddle_location heddle_locate_symbol(uintptr_t address)
{
    hd_loaded loaded = hd_loaded_at(address);
    if (!loaded.module)
        return (heddle_location){.offset = address};
    reading found = reading_of(loaded);
    uintptr_t offset = address - loaded.module->bias;
    return (heddle_location){.module = loaded.module->path,
                             .offset = offset,
                             .function =
                                 found.table ? hd_platform_symbol(found.table, offset) : NULL,
                             .notice = found.notice};
}

HD_EXPORT void heddle_backtrace_print(int descriptor, const uintptr_t *addresses, size_t count)
{
    const char *told = NULL;
    for (size_t i = 0; i < count; i++) {
        heddle_location location = heddle_locate_symbol(addresses[i]);
        if (location.notice && location.notice != told)
            hd_print_notice(descriptor, told = location.notice);
        hd_print_frame(descriptor, i, &location);
    }
}
