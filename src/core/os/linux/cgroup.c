#include "core/os/cgroup.h"

#include "core/base/string_builder.h"
#include "core/os/file.h"
#include "core/os/linux/lines.h"

#include <errno.h>
#include <string.h>

#define FILE_NAME_BYTES 64

typedef struct {
    const char *root, *controller;
    char path[HD_CGROUP_PATH_BYTES]; /* in the hierarchy */
    hd_cgroup found;
} search;

/* Ends the field at `*text`, and moves past it. */
static char *take_field(char **text, char separator)
{
    char *field = *text, *end = strchr(field, separator);
    *text = end ? end + 1 : field + strlen(field);
    if (end)
        *end = '\0';
    return field;
}

static bool has_word(char *list, const char *word)
{
    while (*list) {
        if (strcmp(take_field(&list, ','), word) == 0)
            return true;
    }
    return false;
}

/* A line reads "4:cpu,cpuacct:/path", or in version 2 "0::/path". */
static bool visit_membership(char *line, void *context)
{
    search *wanted = context;
    take_field(&line, ':');
    char *controllers = take_field(&line, ':');
    int version = !*controllers ? 2 : has_word(controllers, wanted->controller);
    if (version && *line == '/')
        wanted->found.version =
            hd_format_into(wanted->path, sizeof wanted->path, "%s", line) ? version : 0;
    return version != 1;
}

/* The kernel writes a space or a backslash in a mount's path as three octal digits. */
static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        bool is_code = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to =
            (char)(is_code ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from);
        from += is_code ? 4 : 1;
    }
    *to = '\0';
    return text;
}

/* A line reads "37 36 0:33 /shown /mount/point rw shared:1 - cgroup none rw,cpu". A container's
 * mount shows only a part of the hierarchy. A later mount may hide an earlier one. */
static bool visit_mount(char *line, void *context)
{
    search *wanted = context;
    for (int skipped = 0; skipped < 3; skipped++)
        take_field(&line, ' ');
    const char *shown = unescape(take_field(&line, ' ')), *point = unescape(take_field(&line, ' '));
    while (*line && strcmp(take_field(&line, ' '), "-") != 0)
        continue;
    const char *type = take_field(&line, ' ');
    take_field(&line, ' ');
    bool fits = wanted->found.version == 2
                    ? strcmp(type, "cgroup2") == 0
                    : strcmp(type, "cgroup") == 0 && has_word(line, wanted->controller);
    if (!fits || !hd_starts_with(wanted->path, shown))
        return true;
    const char *below = wanted->path + (strcmp(shown, "/") == 0 ? 0 : strlen(shown));
    /* A group outside this process's cgroup namespace starts with dots, and cannot be reached. */
    if ((*below && *below != '/') || hd_starts_with(below, "/.."))
        return true;
    hd_cgroup *group = &wanted->found;
    bool is_whole = hd_format_into(group->folder, sizeof group->folder, "%s%s%s", wanted->root,
                                   point, strcmp(below, "/") == 0 ? "" : below);
    group->mount_length = is_whole ? strlen(wanted->root) + strlen(point) : 0;
    return true;
}

bool hd_cgroup_find(const char *root, const char *controller, hd_cgroup *group)
{
    search wanted = {.root = root, .controller = controller};
    if (!hd_each_line(root, "/proc/self/cgroup", visit_membership, &wanted) ||
        !wanted.found.version ||
        !hd_each_line(root, "/proc/self/mountinfo", visit_mount, &wanted) ||
        !wanted.found.mount_length)
        return false;
    *group = wanted.found;
    return true;
}

bool hd_cgroup_ascend(hd_cgroup *group)
{
    char *slash = strrchr(group->folder + group->mount_length, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

int hd_cgroup_read(const hd_cgroup *group, const char *file, char *text, size_t capacity)
{
    char path[HD_CGROUP_PATH_BYTES + FILE_NAME_BYTES];
    return hd_format_into(path, sizeof path, "%s/%s", group->folder, file)
               ? hd_file_read_text(path, text, capacity)
               : -ENAMETOOLONG;
}

typedef struct {
    const char *key;
    bool is_found;
    uint64_t number;
} lookup;

static bool visit_entry(char *line, void *context)
{
    lookup *wanted = context;
    if (wanted->key && strcmp(take_field(&line, ' '), wanted->key) != 0)
        return true;
    const char *digits = line;
    wanted->number = hd_read_number(&digits, 10);
    wanted->is_found = digits != line;
    return false;
}

bool hd_cgroup_number(const hd_cgroup *group, const char *file, const char *key, uint64_t *number)
{
    char name[FILE_NAME_BYTES];
    lookup wanted = {.key = key};
    if (!hd_format_into(name, sizeof name, "/%s", file) ||
        !hd_each_line(group->folder, name, visit_entry, &wanted) || !wanted.is_found)
        return false;
    *number = wanted.number;
    return true;
}
