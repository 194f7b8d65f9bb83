#include "manual.h"

#include "host/cli/run_options.h"

#include <string.h>

/* Text stays text: roff would take a leading dot for a request, and make dashes and quotes pretty.
 */
static void add_text(GString *page, const char *before, const char *text, const char *after)
{
    g_autoptr(GString) escaped = g_string_new(text);
    const char *const escapes[][2] = {{"\\", "\\e"},  {"-", "\\-"},    {"'", "\\(aq"},
                                      {"`", "\\(ga"}, {"\"", "\\(dq"}, {"\n", "\n\\&"}};
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(escaped, escapes[i][0], escapes[i][1], 0);
    g_string_append_printf(page, "%s%s%s%s", before, *text == '.' ? "\\&" : "", escaped->str,
                           after);
}

static void add_title(GString *page, const char *name, const char *summary)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    add_text(page, ".TH ", title, " 1 \"\" \"heddle " HD_VERSION "\"\n.nh\n.ad l\n");
    add_text(page, ".SH NAME\n", name, " \\- ");
    add_text(page, "", summary, "\n");
}

static void add_option(GString *page, const hd_command *command, const hd_command_option *option)
{
    g_autofree char *spelling = hd_option_spelling(command, option);
    g_string_append(page, ".TP\n");
    if (option->letter)
        g_string_append_printf(page, "\\fB\\-%c\\fR, ", option->letter);
    add_text(page, "\\fB", spelling, "\\fR");
    if (option->value)
        add_text(page, " \\fI", option->value, "\\fR");
    add_text(page, "\n", option->help, "\n");
    if (command->options == hd_run_options && option != &hd_help_option)
        add_text(page, "(\\fB", hd_option_variable(option - hd_run_options), "\\fR)\n");
}

void hd_write_command_page(GString *page, const hd_command *command)
{
    g_autofree char *name = g_strconcat("heddle-", command->name, NULL);
    add_title(page, name, command->summary);
    add_text(page, ".SH SYNOPSIS\n\\fBheddle ", command->name, "\\fR ");
    add_text(page, "", command->usage, "\n.SH OPTIONS\n");
    if (command->options == hd_run_options)
        g_string_append(page, "Each is also the environment variable that follows it.\n");
    for (const hd_command_option *option = command->options; option && option->name; option++)
        add_option(page, command, option);
    add_option(page, command, &hd_help_option);
    g_autofree char *notes = command->notes ? command->notes() : NULL;
    if (notes)
        add_text(page, ".SH NOTES\n.nf", notes, ".fi\n");
    g_autoptr(GString) example = g_string_new(command->example);
    g_string_replace(example, "\n  ", "\n", 0);
    add_text(page, ".SH EXAMPLE\n.nf\n", example->str, "\n.fi\n.SH SEE ALSO\n.BR heddle (1)\n");
}

void hd_write_overview_page(GString *page)
{
    add_title(page, "heddle", "tell why a parallel program is slow, stuck or dead");
    g_string_append(page, ".SH SYNOPSIS\n\\fBheddle\\fR \\fICOMMAND\\fR [options]\n.br\n"
                          "\\fBheddle \\-\\-version\\fR\n.SH COMMANDS\n");
    for (const hd_command *const *command = hd_manual_commands(); *command; command++) {
        add_text(page, ".TP\n.BR heddle\\-", (*command)->name, " (1)\n");
        add_text(page, "", (*command)->summary, "\n");
    }
    g_string_append_printf(
        page,
        ".SH EXIT STATUS\n\\fBheddle run\\fR gives the status of its command, or 128+N for signal "
        "N; "
        "%d when it ended a hung job; %d when it failed before the command started; %d and %d as "
        "\\fBenv\\fR(1) does.\nOther commands give 0, %d for a failure, or %d for a wrong call.\n"
        ".SH SEE ALSO\nThe manual, in \\fIshare/doc/heddle\\fR of the installation.\n",
        HD_STATUS_HUNG, HD_STATUS_NOT_STARTED, HD_STATUS_NOT_EXECUTABLE, HD_STATUS_NOT_FOUND,
        HD_STATUS_FAILED, HD_STATUS_WRONG_CALL);
}
