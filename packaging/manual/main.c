/* Usage: heddle_manual FOLDER. Writes the files below it, as below /usr/share. */
#include "manual.h"

#include "core/format/checks.h"
#include "host/report/report.h"

#include <stdlib.h>
#include <string.h>

#define HD_ENTRY(name) extern const hd_command name;
#include "registry/command.inc"
#undef HD_ENTRY

const hd_command_option hd_help_option = {"help", 'h', NULL, "print the options"};

const hd_command *const *hd_manual_commands(void)
{
#define HD_ENTRY(name) &(name),
    static const hd_command *all[] = {
#include "registry/command.inc" // NOLINT(readability-duplicate-include)
        NULL};
    /* The hidden ones come last. */
    const hd_command **end = all;
    while (*end && !(*end)->is_hidden)
        end++;
    *end = NULL;
    return all;
}

char *hd_option_spelling(const hd_command *command, const hd_command_option *option)
{
    bool one_dash = command->single_dash_names && strlen(option->name) == 2;
    return g_strconcat(one_dash ? "-" : "--", option->name, NULL);
}

char *hd_option_choices(const hd_command_option *option)
{
    GString *words = g_string_new(NULL);
    if (strcmp(option->name, "view") == 0) {
        for (const hd_view *const *view = hd_views; *view; view++)
            g_string_append_printf(words, "%s ", (*view)->name);
    } else if (strcmp(option->name, "format") == 0) {
        for (const hd_format *const *format = hd_formats; *format; format++)
            g_string_append_printf(words, "%s ", (*format)->name);
    } else if (strcmp(option->name, "metric") == 0) {
        for (const hd_metric *const *metric = hd_known_metrics; *metric; metric++)
            g_string_append_printf(words, "%s ", (*metric)->name);
    } else if (strcmp(option->name, "check") == 0) {
        g_string_append(words, HD_CHECK_NAMES " all none");
    } else if (option->value && g_ascii_islower(*option->value)) {
        g_string_append(words, option->value);
    }
    g_strdelimit(g_strchomp(words->str), "|", ' ');
    return g_string_free(words, words->len == 0);
}

bool hd_option_takes_file(const hd_command_option *option)
{
    return option->value && g_regex_match_simple("PATH|FILE|FOLDER|PROGRAM", option->value, 0, 0);
}

static void save(GString *text, const char *top, const char *name)
{
    g_autofree char *path = g_build_filename(top, name, NULL), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    g_autoptr(GError) error = NULL;
    /* Written in place, a shorter text would keep the end of the old one under GLib 2.74. */
    if (!g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666,
                                  &error))
        exit(hd_failed(error));
    g_string_truncate(text, 0);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return HD_STATUS_WRONG_CALL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const hd_command *const *command = hd_manual_commands(); *command; command++) {
        g_autofree char *name = g_strdup_printf("man/man1/heddle-%s.1", (*command)->name);
        hd_write_command_page(text, *command);
        save(text, argv[1], name);
    }
    hd_write_bash_completion(text);
    save(text, argv[1], "bash-completion/completions/heddle");
    hd_write_zsh_completion(text);
    save(text, argv[1], "zsh/site-functions/_heddle");
    hd_write_overview_page(text);
    save(text, argv[1], "man/man1/heddle.1");
    return HD_STATUS_OK;
}
