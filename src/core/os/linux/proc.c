#include "core/os/linux/proc.h"

#include "core/os/file.h"

#include <string.h>

int hd_proc_read(const char *kind, int id, const char *name, char *text, size_t capacity)
{
    char path[HD_PROC_PATH_BYTES];
    hd_format_into(path, sizeof path, "%s%d/%s", kind, id, name);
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
