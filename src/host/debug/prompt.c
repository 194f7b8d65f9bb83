#include "host/debug/prompt.h"

#include "host/debug/commands.h"
#include "host/debug/printing.h"
#include "host/report/text/text.h"

#include <glib-unix.h>
#include <histedit.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>

#define HISTORY_LINES 1000
#define MOST_LISTED 60

struct hd_prompt {
    hd_session *session;
    EditLine *editor; /* NULL without a terminal */
    History *history;
    char *history_path, *text;
};

static hd_prompt *prompt_of(EditLine *editor)
{
    void *prompt = NULL;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt;
}

static char *prompt_text(EditLine *editor)
{
    return prompt_of(editor)->text;
}

static void show_news(const hd_prompt *prompt)
{
    hd_session *session = prompt->session;
    if (!hd_debug_target_has_output(session->target) && !hd_session_has_news(session))
        return;
    if (prompt->editor)
        hd_write_all(STDOUT_FILENO, "\r\033[K", 4);
    hd_session_print_news(session);
    if (prompt->editor)
        el_set(prompt->editor, EL_REFRESH);
    fflush(stdout);
}

static gboolean note_input(G_GNUC_UNUSED int file, G_GNUC_UNUSED GIOCondition condition, void *data)
{
    *(bool *)data = true;
    return G_SOURCE_CONTINUE;
}

/* One byte at a time, so that what follows the line can still go to rank 0. */
static bool read_byte(const hd_prompt *prompt, char *byte)
{
    hd_debug_target *target = prompt->session->target;
    bool ready = false;
    guint watch = g_unix_fd_add(STDIN_FILENO, G_IO_IN, note_input, &ready);
    while (!ready && !target->interrupted && !hd_debug_target_is_over(target)) {
        hd_handle_events(G_MAXINT);
        show_news(prompt);
    }
    g_source_remove(watch);
    return ready && !target->interrupted && read(STDIN_FILENO, byte, 1) == 1;
}

static int read_character(EditLine *editor, wchar_t *character)
{
    mbstate_t state = {0};
    for (char byte; read_byte(prompt_of(editor), &byte);) {
        size_t length = mbrtowc(character, &byte, 1, &state);
        if (length <= 1)
            return 1;
        if (length == (size_t)-1)
            state = (mbstate_t){0};
    }
    return -1;
}

static void list_matches(const GPtrArray *lines, size_t word_start)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < MIN(lines->len, MOST_LISTED); i++)
        g_string_append_printf(words, "%s  ", (const char *)lines->pdata[i] + word_start);
    hd_text text = hd_text_for(stdout);
    hd_text_newline(&text);
    hd_text_line(&text, HD_STYLE_PLAIN, "%s%s", words->str, lines->len > MOST_LISTED ? "..." : "");
}

static unsigned char complete(EditLine *editor, G_GNUC_UNUSED int key)
{
    const LineInfo *line = el_line(editor);
    g_autofree char *start = g_strndup(line->buffer, (gsize)(line->cursor - line->buffer));
    g_autoptr(GPtrArray) lines = hd_session_complete(prompt_of(editor)->session, start);
    if (lines->len == 0)
        return CC_REFRESH_BEEP;
    g_autofree char *common = g_strconcat(lines->pdata[0], " ", NULL);
    for (guint i = 1; i < lines->len; i++) {
        size_t same = 0;
        while (common[same] && common[same] == ((const char *)lines->pdata[i])[same])
            same++;
        common[same] = '\0';
    }
    if (strlen(common) > strlen(start)) {
        el_insertstr(editor, common + strlen(start));
        return CC_REFRESH;
    }
    const char *space = strrchr(start, ' ');
    list_matches(lines, space ? (size_t)(space + 1 - start) : 0);
    return CC_REDISPLAY;
}

hd_prompt *hd_prompt_new(hd_session *session)
{
    hd_prompt *prompt = g_new0(hd_prompt, 1);
    prompt->session = session;
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return prompt;
    setlocale(LC_CTYPE, "");
    const char *state = g_getenv("XDG_STATE_HOME");
    g_autofree char *folder =
        state && *state ? g_build_filename(state, "heddle", NULL)
                        : g_build_filename(g_get_home_dir(), ".local", "state", "heddle", NULL);
    g_mkdir_with_parents(folder, 0700);
    prompt->history_path = g_build_filename(folder, "debug_history", NULL);
    prompt->history = history_init();
    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, HISTORY_LINES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    history(prompt->history, &event, H_LOAD, prompt->history_path);

    EditLine *editor = prompt->editor = el_init("heddle", stdin, stdout, stderr);
    el_set(editor, EL_CLIENTDATA, prompt);
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_HIST, history, prompt->history);
    el_set(editor, EL_GETCFN, read_character);
    el_wset(editor, EL_ADDFN, L"complete", L"Complete a command", complete); /* el_set leaks */
    el_set(editor, EL_BIND, "^I", "complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(editor, NULL);
    return prompt;
}

void hd_prompt_free(hd_prompt *prompt)
{
    if (prompt->editor) {
        history(prompt->history, &(HistEvent){0}, H_SAVE, prompt->history_path);
        el_end(prompt->editor);
        history_end(prompt->history);
    }
    g_free(prompt->history_path);
    g_free(prompt->text);
    g_free(prompt);
}

static char *read_plainly(const hd_prompt *prompt)
{
    GString *line = g_string_new(NULL);
    char byte = '\0';
    while (read_byte(prompt, &byte) && byte != '\n')
        g_string_append_c(line, byte);
    return g_string_free(line, line->len == 0 && byte != '\n');
}

char *hd_prompt_read(hd_prompt *prompt, bool inside_block)
{
    if (!prompt->editor)
        return read_plainly(prompt);
    g_autofree char *ranks = hd_rank_set_format(prompt->session->selected);
    g_free(prompt->text);
    prompt->text = inside_block ? g_strdup(">") : g_strdup_printf("(heddle %s) ", ranks);
    el_resize(prompt->editor);
    int count = 0;
    const char *typed = el_gets(prompt->editor, &count);
    if (!typed)
        putchar('\n');
    fflush(stdout);
    char *line = typed ? g_strchomp(g_strdup(typed)) : NULL;
    if (line && *line)
        history(prompt->history, &(HistEvent){0}, H_ENTER, line);
    return line;
}
