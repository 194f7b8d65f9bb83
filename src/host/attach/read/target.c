#include "host/attach/read/target.h"

#include "host/attach/read/process.h"
#include "host/attach/read/refusal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DELETED " (deleted)"

static void clear_mapping(void *mapping)
{
    g_free(((hd_mapping *)mapping)->path);
}

static void clear_module(void *data)
{
    hd_target_module *module = data;
    g_clear_pointer(&module->build_id, g_byte_array_unref);
    g_free(module->readable_path);
}

hd_target *hd_target_new(int memory)
{
    hd_target *target = g_new(hd_target, 1);
    *target = (hd_target){.memory = memory,
                          .mappings = g_array_new(FALSE, FALSE, sizeof(hd_mapping)),
                          .modules = g_array_new(FALSE, FALSE, sizeof(hd_target_module)),
                          .copies = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(target->mappings, clear_mapping);
    g_array_set_clear_func(target->modules, clear_module);
    return target;
}

void hd_target_free(hd_target *target)
{
    if (!target)
        return;
    close(target->memory);
    g_clear_pointer(&target->segments, g_array_unref);
    g_array_unref(target->modules);
    g_array_unref(target->mappings);
    g_ptr_array_unref(target->copies);
    g_free(target);
}

void hd_target_add_mapping(hd_target *target, hd_mapping mapping, const char *path)
{
    mapping.path =
        g_strndup(path, strlen(path) - (g_str_has_suffix(path, DELETED) ? strlen(DELETED) : 0));
    g_array_append_val(target->mappings, mapping);
}

/* A module starts where a file's first page is mapped, and goes on while the same file is. Some
 * linkers have that page mapped again, directly after, as the start of the next segment. */
static hd_target_module module_from(const hd_target *target, guint first, bool *has_code)
{
    const hd_mapping *all = (const hd_mapping *)target->mappings->data;
    hd_target_module module = {all[first].start, all[first].end, all[first].path, first,
                               .mapping_count = 1};
    *has_code = all[first].may_be_code;
    for (guint i = first + 1; i < target->mappings->len; i++) {
        if (!*all[i].path)
            continue;
        if (strcmp(all[i].path, module.path) != 0 || (all[i].offset == 0 && all[i - 1].offset > 0))
            break;
        module.end = all[i].end;
        module.mapping_count = i - first + 1;
        *has_code |= all[i].may_be_code;
    }
    return module;
}

void hd_target_find_modules(hd_target *target)
{
    for (guint i = 0; i < target->mappings->len; i++) {
        const hd_mapping *mapping = &g_array_index(target->mappings, hd_mapping, i);
        if (mapping->offset != 0 ||
            (mapping->path[0] != '/' && strcmp(mapping->path, "[vdso]") != 0))
            continue;
        bool has_code;
        hd_target_module module = module_from(target, i, &has_code);
        if (has_code)
            g_array_append_val(target->modules, module);
        i += module.mapping_count - 1;
    }
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void add_line(hd_target *target, char *line)
{
    hd_mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + 1, &line, 16);
    mapping.may_be_code = line[3] == 'x' && line[4] == 'p';
    mapping.offset = strtoull(line + strlen(" r-xp"), &line, 16);
    for (int field = 0; field < 2; field++) {
        line += strspn(line, " ");
        line += strcspn(line, " ");
    }
    hd_target_add_mapping(target, mapping, line + strspn(line, " "));
}

static hd_target *refuse(pid_t pid, int code, GError **error)
{
    g_autofree char *cause = hd_explain_unreadable(pid, code);
    hd_fail(error, "%s", cause);
    return NULL;
}

hd_target *hd_target_open(pid_t pid, GError **error)
{
    g_autoptr(GArray) threads = hd_process_threads(pid);
    if (threads->len > 0)
        pid = g_array_index(threads, pid_t, 0);
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return refuse(pid, errno, error);

    g_autoptr(hd_target) target = hd_target_new(memory);
    target->pid = pid;
    g_autofree char *maps = hd_process_file(pid, "maps");
    if (!maps || !*maps)
        return refuse(pid, ESRCH, error);
    for (char *rest, *line = strtok_r(maps, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        add_line(target, line);
    hd_target_find_modules(target);
    return g_steal_pointer(&target);
}

size_t hd_target_read_some(const hd_target *target, uint64_t address, void *buffer, size_t size)
{
    if (target->segments) {
        const hd_range *segment = hd_ranges_find(target->segments, address);
        if (!segment)
            return 0;
        size = MIN(size, segment->end - address);
        address = address - segment->start + segment->value;
    }
    ssize_t count = pread(target->memory, buffer, size, (off_t)address);
    return MAX(count, 0);
}

bool hd_target_read(const hd_target *target, uint64_t address, void *buffer, size_t size)
{
    return hd_target_read_some(target, address, buffer, size) == size;
}

char *hd_target_read_string(const hd_target *target, uint64_t address)
{
    char text[PATH_MAX];
    size_t size = hd_target_read_some(target, address, text, sizeof text);
    return memchr(text, '\0', size) ? g_strdup(text) : NULL;
}

/* Mappings and modules both begin with their start and end. */
static void *find_holder(GArray *array, uint64_t address)
{
    for (guint low = 0, high = array->len; low < high;) {
        guint middle = low + (high - low) / 2;
        uint64_t *bounds = (void *)(array->data + (size_t)middle * g_array_get_element_size(array));
        if (address < bounds[0])
            high = middle;
        else if (address >= bounds[1])
            low = middle + 1;
        else
            return bounds;
    }
    return NULL;
}

const hd_mapping *hd_target_mapping_at(const hd_target *target, uint64_t address)
{
    return find_holder(target->mappings, address);
}

hd_target_module *hd_target_module_at(const hd_target *target, uint64_t address)
{
    return find_holder(target->modules, address);
}
