#include "host/report/text/source.h"

#define TAB_WIDTH 4

char *hd_source_text(hd_recording *recording, hd_id file, uint32_t line)
{
    g_autofree char *stored = hd_recording_source_line(recording, file, line);
    if (!stored)
        return NULL;
    GString *text = g_string_new(NULL);
    for (const char *at = g_strchomp(stored); *at; at++) {
        if (*at == '\t')
            g_string_append_printf(text, "%*s", (int)(TAB_WIDTH - text->len % TAB_WIDTH), "");
        else
            g_string_append_c(text, *at);
    }
    return g_string_free(text, FALSE);
}
