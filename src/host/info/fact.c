#include "host/info/fact.h"

#include "host/util/error.h"

void hd_info_line(hd_info *info, const char *label, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *printable = hd_printable(*line);
        g_string_append_printf(info->text, "%-12s %s\n", line == lines ? label : "", printable);
    }
}
