#include "core/os/linux/proc.h"

#include "core/os/file.h"

#include <string.h>

hd_string_builder hd_proc_path(char path[HD_PROC_PATH_BYTES], const char *kind, int id,
                               const char *name)
{
    hd_string_builder builder = hd_string_builder_start(path, HD_PROC_PATH_BYTES);
    hd_append(&builder, kind);
    hd_append_decimal(&builder, (uint64_t)id);
    hd_append(&builder, "/");
    hd_append(&builder, name);
    return builder;
}

int hd_proc_read(const char *kind, int id, const char *name, char *text, size_t capacity)
{
    char path[HD_PROC_PATH_BYTES];
    hd_proc_path(path, kind, id, name);
    return hd_file_read_text(path, text, capacity);
}

/* The name, which comes just before the state, may hold any character. */
const char *hd_stat_text(const char *stat, hd_stat_field field)
{
    const char *next = strrchr(stat, ')');
    for (hd_stat_field at = HD_STAT_STATE; next && at <= field; at++)
        next = strchr(next + 1, ' ');
    return next ? next + 1 : "";
}

uint64_t hd_stat_number(const char *stat, hd_stat_field field)
{
    const char *digits = hd_stat_text(stat, field);
    return hd_read_number(&digits, 10);
}
