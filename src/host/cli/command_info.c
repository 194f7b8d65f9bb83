#include "host/cli/command.h"
#include "host/info/fact.h"
#include "host/report/json.h"
#include "host/run/program.h"

#define HD_ENTRY(name) extern const hd_fact name;
#include "registry/fact.inc"
#undef HD_ENTRY

static const hd_fact *const facts[] = {
#define HD_ENTRY(name) &(name),
#include "registry/fact.inc" // NOLINT(readability-duplicate-include)
};

static int show_info(const hd_arguments *arguments)
{
    if (arguments->operand_count > 1)
        return hd_wrong_call(arguments, "give at most one program.");
    g_autoptr(GError) error = NULL;
    int unused_status;
    g_autofree char *program = arguments->operand_count
                                   ? hd_program_find(arguments->operands[0], &unused_status, &error)
                                   : NULL;
    if (error)
        return hd_failed(error);

    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) json = json_object();
    hd_info info = {program, hd_argument_list(arguments, "tool"), json, text};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        facts[i]->add(&info);
    if (hd_argument(arguments, "json"))
        hd_json_print(json, stdout);
    else
        fputs(text->str, stdout);
    return HD_STATUS_OK;
}

const hd_command hd_command_info = {
    .name = "info",
    .usage = "[options] [PROGRAM]",
    .summary = "Say what this machine allows, and what heddle will do about the rest.",
    .example = "heddle info ./app",
    .options = (const hd_command_option[]){{"json", 0, NULL, "print JSON"},
                                           {"tool", 0, "NAME|PATH",
                                            "also say which build of this MPI tool would be used"},
                                           {0}},
    .run = show_info,
};
