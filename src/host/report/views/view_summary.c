/* Lays out the sections so that they fit one screen, or one page of a batch log. */
#include "host/report/summary.h"

#include <stdlib.h>

#define SCREEN_LINES 32
#define SCREEN_COLUMNS 120

/* What a section printed, kept until all have had their turn. */
typedef struct {
    char *text;
    size_t size;
} printed;

static void clear_printed(gpointer element)
{
    free(((printed *)element)->text);
}

static bool print_section(const hd_section *section, const hd_report *report, const hd_text *text,
                          printed *result, GError **error)
{
    hd_text buffered = *text;
    buffered.width = text->width ? MIN(text->width, SCREEN_COLUMNS) : SCREEN_COLUMNS;
    buffered.stream = open_memstream(&result->text, &result->size);
    if (!buffered.stream)
        return hd_fail(error, "out of memory for the summary.\nClose other programs.");
    bool ok = section->text(report, &buffered, error) &&
              hd_recording_was_intact(report->recording, error);
    fclose(buffered.stream);
    return ok;
}

/* The texts so far, with a blank line between groups. */
static GString *join(const GArray *parts)
{
    GString *screen = g_string_new(NULL);
    bool is_new_group = false;
    for (guint i = 0; i < parts->len; i++) {
        const printed *part = &g_array_index(parts, printed, i);
        is_new_group |= hd_sections[i]->opens_group;
        if (!part->size)
            continue;
        if (is_new_group && screen->len)
            g_string_append_c(screen, '\n');
        g_string_append_len(screen, part->text, (gssize)part->size);
        is_new_group = false;
    }
    return screen;
}

/* One line is kept for the blank before the details. */
static int room_in_turn(const GArray *parts, hd_turn turn)
{
    g_autoptr(GString) screen = join(parts);
    int room = SCREEN_LINES - 1;
    for (gsize i = 0; i < screen->len; i++)
        room -= screen->str[i] == '\n';
    for (guint i = 0; i < parts->len; i++)
        room -= hd_sections[i]->turn > turn ? hd_sections[i]->least_lines : 0;
    return room;
}

static bool print_sections(const hd_report *report, const hd_text *text, GError **error)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, TRUE, sizeof(printed));
    g_array_set_clear_func(parts, clear_printed);
    while (hd_sections[parts->len])
        g_array_set_size(parts, parts->len + 1);
    hd_report fitted = *report;
    for (hd_turn turn = 0; turn < HD_TURNS; turn++) {
        fitted.room = room_in_turn(parts, turn);
        for (guint i = 0; i < parts->len; i++) {
            const hd_section *section = hd_sections[i];
            if (section->text && section->turn == turn &&
                !print_section(section, &fitted, text, &g_array_index(parts, printed, i), error))
                return false;
        }
    }
    g_autoptr(GString) screen = join(parts);
    fwrite(screen->str, 1, screen->len, text->stream);
    return true;
}

bool hd_print_summary(hd_recording *recording, FILE *stream, GError **error)
{
    g_autoptr(hd_report) report = hd_report_new(recording, &(hd_filter){0}, error);
    hd_text text = hd_text_for(stream);
    return report && print_sections(report, &text, error);
}

const hd_view hd_view_summary = {.name = "summary", .text = print_sections};
