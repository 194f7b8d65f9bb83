#include "host/debug/answers.h"

#include "host/report/text/names.h"

#include <string.h>

#define TAB_COLUMNS 8
#define WIDEST_LABEL 24

typedef struct {
    int32_t rank;
    GStrv lines;      /* each with its remarks */
    GStrv identities; /* one for each line */
} answer;

struct hd_answers {
    GArray *all;
    GRegex *noise, *own_process;
};

typedef struct {
    hd_rank_set *ranks;
    char *text, *identity;
} row;

static void clear_answer(void *data)
{
    g_strfreev(((answer *)data)->lines);
    g_strfreev(((answer *)data)->identities);
}

static void clear_row(void *data)
{
    g_array_unref(((row *)data)->ranks);
    g_free(((row *)data)->text);
    g_free(((row *)data)->identity);
}

static void clear_mark(void *data)
{
    g_free(((hd_line_mark *)data)->identity);
    g_free(((hd_line_mark *)data)->remark);
}

GArray *hd_line_marks_new(void)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(hd_line_mark));
    g_array_set_clear_func(marks, clear_mark);
    return marks;
}

hd_answers *hd_answers_new(void)
{
    static const char noise[] =
        "^\\[(Switching to (Thread|process) |Current thread is ).*\\n"
        "|^Detaching from program: .*\\n|^Continuing\\.\\n|^Run till exit from .*\\n"
        "|^Using host libthread_db .*\\n|^\\[Thread debugging using .*\\n"
        "|^Thread 1 \"[^\"\\n]*\" hit "
        "|^(Temporary b|B)reakpoint \\d+\\K at 0x[0-9a-f]+(?=: )"
        "|^(#\\d+ +)?\\K0x[0-9a-f]{16} in (?!\\?\\?)";
    hd_answers *answers = g_new(hd_answers, 1);
    *answers = (hd_answers){
        g_array_new(FALSE, FALSE, sizeof(answer)), g_regex_new(noise, G_REGEX_MULTILINE, 0, NULL),
        g_regex_new("^\\[Inferior 1 \\(process \\d+\\) (.*)\\]$", G_REGEX_MULTILINE, 0, NULL)};
    g_array_set_clear_func(answers->all, clear_answer);
    return answers;
}

void hd_answers_free(hd_answers *answers)
{
    g_array_unref(answers->all);
    g_regex_unref(answers->noise);
    g_regex_unref(answers->own_process);
    g_free(answers);
}

static char *without_tabs(const char *line)
{
    g_auto(GStrv) parts = g_strsplit(line, "\t", -1);
    GString *wide = g_string_new(NULL);
    int column = 0;
    for (char **part = parts; *part; part++) {
        column += hd_text_columns(*part);
        int gap = part[1] ? TAB_COLUMNS - column % TAB_COLUMNS : 0;
        g_string_append_printf(wide, "%s%*s", *part, gap, "");
        column += gap;
    }
    return g_strchomp(g_string_free(wide, FALSE));
}

/* NULL if all of the line is noise. */
static char *without_noise(const hd_answers *answers, const char *line)
{
    g_autofree char *ended = g_strconcat(line, "\n", NULL);
    g_autofree char *quiet = g_regex_replace_literal(answers->noise, ended, -1, 0, "", 0, NULL);
    g_autofree char *plain =
        g_regex_replace(answers->own_process, quiet ? quiet : ended, -1, 0, "\\1", 0, NULL);
    return *plain ? without_tabs(plain) : NULL;
}

static void add_line(GPtrArray *lines, GPtrArray *identities, const char *text, guint number,
                     const GArray *marks)
{
    GString *line = g_string_new(text), *identity = g_string_new(NULL);
    for (guint i = 0; marks && i < marks->len; i++) {
        const hd_line_mark *mark = &g_array_index(marks, hd_line_mark, i);
        if (mark->line != number)
            continue;
        g_string_append(identity, mark->identity);
        if (mark->remark)
            g_string_append_printf(line, "\n  %s", mark->remark);
    }
    g_ptr_array_add(lines, g_string_free(line, FALSE));
    g_ptr_array_add(identities, g_string_free(identity, FALSE));
}

static GStrv first_of(GPtrArray *strings, guint count)
{
    g_ptr_array_set_size(strings, (gint)count);
    g_ptr_array_add(strings, NULL);
    return (GStrv)g_ptr_array_free(strings, FALSE);
}

void hd_answers_add(hd_answers *answers, int32_t rank, const char *text, const GArray *marks)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_auto(GStrv) raw = g_strsplit(valid, "\n", -1);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *identities = g_ptr_array_new_with_free_func(g_free);
    guint filled = 0;
    for (guint i = 0; raw[i]; i++) {
        g_autofree char *line = without_noise(answers, raw[i]);
        if (!line || (!*line && filled == 0))
            continue;
        add_line(lines, identities, line, i, marks);
        filled = *line ? lines->len : filled;
    }
    answer fresh = {rank, first_of(lines, filled), first_of(identities, filled)};
    if (filled > 0)
        g_array_append_val(answers->all, fresh);
    else
        clear_answer(&fresh);
}

/* The "$3 = " of a value differs between ranks once they have had different commands. */
static const char *without_number(const char *text)
{
    const char *end = text[0] == '$' ? text + 1 + strspn(text + 1, G_CSET_DIGITS) : text;
    return end > text + 1 && g_str_has_prefix(end, " = ") ? end : text;
}

/* Takes over `text` and `identity`. Only rows from `first` on can take the rank in. */
static void add_row(GArray *rows, guint first, int32_t rank, char *text, char *identity)
{
    for (guint i = first; i < rows->len; i++) {
        row *same = &g_array_index(rows, row, i);
        if (strcmp(without_number(same->text), without_number(text)) != 0 ||
            strcmp(same->identity, identity) != 0)
            continue;
        if (strcmp(same->text, text) != 0) {
            g_free(same->text);
            same->text = g_strconcat("$", without_number(text), NULL);
        }
        hd_rank_set_add(same->ranks, rank);
        g_free(text);
        g_free(identity);
        return;
    }
    row fresh = {hd_rank_set_of(rank, rank), text, identity};
    g_array_append_val(rows, fresh);
}

static GArray *new_rows(void)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(row));
    g_array_set_clear_func(rows, clear_row);
    return rows;
}

static GArray *rows_of(const GArray *all)
{
    const answer *each = (const answer *)all->data;
    guint length = all->len ? g_strv_length(each[0].lines) : 0;
    g_autoptr(GArray) whole = new_rows();
    for (guint i = 0; i < all->len; i++) {
        add_row(whole, 0, each[i].rank, g_strjoinv("\n", each[i].lines),
                g_strjoinv("\n", each[i].identities));
        length = g_strv_length(each[i].lines) == length ? length : 0;
    }
    g_autoptr(GArray) by_line = new_rows();
    for (guint line = 0; line < length; line++) {
        for (guint i = 0, first = by_line->len; i < all->len; i++)
            add_row(by_line, first, each[i].rank, g_strdup(each[i].lines[line]),
                    g_strdup(each[i].identities[line]));
    }
    return g_array_ref(by_line->len < whole->len * length ? by_line : whole);
}

static void print_row(const hd_text *text, const char *label, int width, const char *body)
{
    g_auto(GStrv) lines = g_strsplit(body, "\n", -1);
    for (char **line = lines; *line; line++, label = "") {
        hd_text_span(text, HD_STYLE_ACCENT, "%s", label);
        if (**line)
            hd_text_span(text, HD_STYLE_PLAIN, "%*s  %s", MAX(width - (int)strlen(label), 0), "",
                         *line);
        hd_text_newline(text);
    }
    if (!*lines)
        hd_text_newline(text);
}

void hd_answers_print(const hd_answers *answers, const hd_text *text)
{
    g_autoptr(GArray) rows = rows_of(answers->all);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    int width = 0;
    for (guint i = 0; i < rows->len; i++) {
        g_ptr_array_add(labels, hd_rank_set_label(g_array_index(rows, row, i).ranks));
        width = MAX(width, MIN((int)strlen(labels->pdata[i]), WIDEST_LABEL));
    }
    const char *shown = "";
    for (guint i = 0; i < rows->len; i++) {
        const char *label = labels->pdata[i], *body = g_array_index(rows, row, i).text;
        print_row(text, strcmp(label, shown) == 0 ? "" : label, width, body);
        shown = *body ? label : "";
    }
    fflush(text->stream);
}
