#include "host/report/memory_strip.h"

#include <math.h>

char *hd_memory_strip(const hd_text *text, const uint64_t *bytes, guint columns,
                      uint64_t most_bytes)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    GString *strip = g_string_new(NULL);
    for (guint i = 0; i < columns; i++) {
        double share = MIN((double)bytes[i] / (double)MAX(most_bytes, 1), 1);
        if (!bytes[i])
            g_string_append_c(strip, ' ');
        else if (text->unicode)
            g_string_append(strip, blocks[lround(6 * share)]);
        else
            g_string_append_printf(strip, "%ld", MIN(lround(10 * share), 9));
    }
    return g_string_free(strip, FALSE);
}

json_t *hd_json_memory_strip(const uint64_t *bytes, guint columns)
{
    json_t *list = json_array();
    for (guint i = 0; i < columns; i++)
        json_array_append_new(list, json_integer((json_int_t)bytes[i]));
    return list;
}
