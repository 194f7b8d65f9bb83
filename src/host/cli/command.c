#include "host/cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define FIRST_LONG_CODE 256
#define HELP_COLUMN 26
#define HELP_WIDTH 80

static const hd_command_option help_option = {"help", 'h', NULL, "print this help"};

const GPtrArray *hd_argument_list(const hd_arguments *arguments, const char *name)
{
    return g_hash_table_lookup(arguments->values, name);
}

const char *hd_argument(const hd_arguments *arguments, const char *name)
{
    const GPtrArray *values = hd_argument_list(arguments, name);
    return values ? g_ptr_array_index(values, values->len - 1) : NULL;
}

int hd_wrong_call(const hd_arguments *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    const hd_command *command = arguments->command;
    hd_say("%s\nSee `heddle %s --help`.", message, command->name);
    return command->wrong_call_status ? command->wrong_call_status : HD_STATUS_WRONG_CALL;
}

int hd_failed(const GError *error)
{
    hd_say("%s", error->message);
    return HD_STATUS_FAILED;
}

static void print_option_help(const hd_command *command, const hd_command_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    bool single_dash = command->single_dash_names && strlen(option->name) == 2;
    column += printf("%s%s %s", single_dash ? "-" : "--", option->name,
                     option->value ? option->value : "");
    g_auto(GStrv) words = g_strsplit(option->help, " ", -1);
    for (char **word = words; *word; word++) {
        if (column + strlen(*word) >= HELP_WIDTH || (word == words && column > HELP_COLUMN)) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s %s", MAX(HELP_COLUMN - column, 0), "", *word);
    }
    putchar('\n');
}

static void print_help(const hd_command *command, const GPtrArray *options)
{
    printf("Usage: heddle %s %s\n%s\n\nOptions:\n", command->name, command->usage,
           command->summary);
    for (guint i = 0; i < options->len; i++)
        print_option_help(command, g_ptr_array_index(options, i));
    g_autofree char *notes = command->notes ? command->notes() : NULL;
    printf("%s\nExample:\n  %s\n", notes ? notes : "", command->example);
}

static int code_of(const GPtrArray *options, guint index)
{
    const hd_command_option *option = g_ptr_array_index(options, index);
    return option->letter ? option->letter : FIRST_LONG_CODE + (int)index;
}

static void add_value(hd_arguments *arguments, const char *name, const char *value)
{
    GPtrArray *values = g_hash_table_lookup(arguments->values, name);
    if (!values) {
        values = g_ptr_array_new();
        g_hash_table_insert(arguments->values, (gpointer)name, values);
    }
    g_ptr_array_add(values, (gpointer)value);
}

/* Returns 0, or the status for a wrong call. */
static int parse(hd_arguments *arguments, const GPtrArray *options, int argc, char **argv)
{
    const hd_command *command = arguments->command;
    g_autoptr(GString) letters = g_string_new(command->wraps_command ? "+:" : ":");
    g_autofree struct option *names = g_new0(struct option, options->len + 1);
    for (guint i = 0; i < options->len; i++) {
        const hd_command_option *option = g_ptr_array_index(options, i);
        names[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, code_of(options, i)};
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }

    for (;;) {
        int named = -1;
        int code = (command->single_dash_names ? getopt_long_only : getopt_long)(
            argc, argv, letters->str, names, &named);
        if (code == -1)
            break;
        const char *typed = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
        if (code == ':')
            return hd_wrong_call(arguments, "%s needs a value.", typed);
        if (code == '?' && optopt && strncmp(typed, "--", 2) == 0 && strchr(typed, '='))
            return hd_wrong_call(arguments, "%s: that option takes no value.", typed);
        if (code == '?' && optopt)
            return hd_wrong_call(arguments, "`heddle %s` has no option -%c.", command->name,
                                 optopt);
        /* No abbreviations: each new option would break scripts that used one. */
        if (code == '?' ||
            (named >= 0 && !g_str_has_prefix(typed + strspn(typed, "-"), names[named].name)))
            return hd_wrong_call(arguments, "`heddle %s` has no option %s.", command->name, typed);
        for (guint i = 0; i < options->len; i++) {
            if (code_of(options, i) == code)
                add_value(arguments, names[i].name, optarg ? optarg : "");
        }
    }
    arguments->operands = argv + optind;
    arguments->operand_count = argc - optind;
    return 0;
}

int hd_command_main(const hd_command *command, int argc, char **argv)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    for (const hd_command_option *option = command->options; option && option->name; option++)
        g_ptr_array_add(options, (gpointer)option);
    g_ptr_array_add(options, (gpointer)&help_option);

    g_autoptr(GHashTable) values =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    hd_arguments arguments = {.command = command, .values = values};
    int status = parse(&arguments, options, argc, argv);
    if (status != 0)
        return status;
    if (!hd_argument(&arguments, "help"))
        return command->run(&arguments);
    print_help(command, options);
    return HD_STATUS_OK;
}
