#include "inject/check/heap/leaks/mappings.h"

#include "core/base/attributes.h"
#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/syscall.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#define LINE_BYTES 256 /* the rest of a long path does not matter */
#define PAGES_AT_ONCE 256

typedef struct {
    void (*visit)(const hd_mapping *mapping);
    hd_mapping mapping;
    bool is_wanted, is_anonymous, is_touched;
} listing;

static const char *next_field(const char *at)
{
    while (*at && *at != ' ')
        at++;
    while (*at == ' ')
        at++;
    return at;
}

/* start-end permissions offset device inode path */
static void read_heading(listing *list, const char *at)
{
    hd_address_range range = {.start = hd_read_number(&at, 16)};
    at++;
    range.end = hd_read_number(&at, 16);
    const char *permissions = next_field(at), *path = permissions;
    for (int field = 0; field < 4; field++)
        path = next_field(path);
    list->mapping = (hd_mapping){.range = range, .is_break = hd_starts_with(path, "[heap]")};
    list->is_anonymous = !*path || hd_starts_with(path, "[anon:");
    list->is_touched = false;
    list->is_wanted = hd_starts_with(permissions, "rw") && permissions[3] == 'p' &&
                      (!hd_starts_with(path, "/dev/") || hd_starts_with(path, "/dev/zero") ||
                       hd_starts_with(path, "/dev/shm/"));
}

static void read_line(listing *list, const char *line)
{
    const char *value = next_field(line);
    if (*line < 'A' || *line > 'Z') {
        read_heading(list, line);
    } else if (hd_starts_with(line, "Rss:") || hd_starts_with(line, "Private_Hugetlb:")) {
        list->is_touched |= *value != '0';
    } else if (hd_starts_with(line, "Swap:")) {
        list->is_touched |= list->mapping.is_swapped = *value != '0';
    } else if (hd_starts_with(line, "VmFlags:") && list->is_wanted && list->is_touched &&
               !strstr(line, " io")) {
        list->mapping.is_unreserved = list->is_anonymous && strstr(line, " nr");
        /* See hd_os_map. */
        list->mapping.is_heddles = list->mapping.is_unreserved && strstr(line, " nh");
        list->visit(&list->mapping);
    }
}

bool hd_mappings_each(void (*visit)(const hd_mapping *mapping))
{
    static char bytes[4096], line[LINE_BYTES];
    /* The process's own list is empty once its first thread has ended. */
    int file = hd_file_open("/proc/thread-self/smaps", HD_FILE_READ);
    if (file < 0)
        return false;
    listing list = {.visit = visit};
    size_t length = 0;
    long count;
    while ((count = HD_SYSCALL(read, file, bytes, sizeof bytes)) > 0 || count == -EINTR) {
        for (long i = 0; i < count; i++) {
            if (bytes[i] == '\n') {
                line[length] = '\0';
                read_line(&list, line);
                length = 0;
            } else if (length + 1 < sizeof line) {
                line[length++] = bytes[i];
            }
        }
    }
    hd_file_close(file);
    return count == 0 && list.mapping.range.end;
}

hd_address_range hd_resident_part(hd_address_range range)
{
    uintptr_t page = getauxval(AT_PAGESZ);
    for (uintptr_t at = range.start & -page; at < range.end; at += PAGES_AT_ONCE * page) {
        unsigned char resident[PAGES_AT_ONCE] = {0};
        size_t pages = HD_MIN((range.end - at + page - 1) / page, PAGES_AT_ONCE), first = 0;
        if (HD_SYSCALL(mincore, at, pages * page, resident) < 0)
            memset(resident, 1, pages);
        while (first < pages && !(resident[first] & 1))
            first++;
        size_t end = first;
        while (end < pages && resident[end] & 1)
            end++;
        if (end > first)
            return (hd_address_range){HD_MAX(at + first * page, range.start),
                                      HD_MIN(at + end * page, range.end)};
    }
    return (hd_address_range){range.end, range.end};
}
