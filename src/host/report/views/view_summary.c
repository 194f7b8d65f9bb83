#include "host/report/summary.h"

#include <stdlib.h>

/* Into a buffer first, to see whether the section has anything to say. */
static bool print_section(const hd_section *section, const hd_report *report, const hd_text *text,
                          bool *first, GError **error)
{
    char *buffer = NULL;
    size_t size = 0;
    hd_text buffered = *text;
    buffered.stream = open_memstream(&buffer, &size);
    if (!buffered.stream)
        return hd_fail(error, "out of memory for the summary.\nClose other programs.");
    bool ok = section->text(report, &buffered, error) &&
              hd_recording_was_intact(report->recording, error);
    fclose(buffered.stream);
    if (ok && size)
        fprintf(text->stream, "%s%s", *first ? "" : "\n", buffer);
    *first &= !size;
    free(buffer);
    return ok;
}

static bool print_sections(const hd_report *report, const hd_text *text, GError **error)
{
    bool first = true;
    for (const hd_section *const *section = hd_sections; *section; section++) {
        if ((*section)->text && !print_section(*section, report, text, &first, error))
            return false;
    }
    return true;
}

bool hd_print_summary(hd_recording *recording, FILE *stream, GError **error)
{
    g_autoptr(hd_report) report = hd_report_new(recording, &(hd_filter){0}, error);
    hd_text text = hd_text_for(stream);
    return report && print_sections(report, &text, error);
}

const hd_view hd_view_summary = {.name = "summary", .text = print_sections};
