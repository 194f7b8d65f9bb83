#include "host/cli/command.h"
#include "host/debug/dialogue.h"
#include "host/debug/front_ends.h"
#include "host/run/program.h"
#include "host/util/values.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

typedef struct {
    hd_debug_options options;
    int64_t attach; /* 0 to start a job */
    int front_end;  /* negative for heddle's own prompt */
    bool batch, wait;
    GStrv script;
} settings;

static void clear_settings(settings *chosen)
{
    g_clear_pointer(&chosen->options.chosen, g_array_unref);
    g_strfreev(chosen->script);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings, clear_settings)

static bool read_script(const hd_arguments *arguments, settings *chosen, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const GPtrArray *files = hd_argument_list(arguments, "command");
    for (guint i = 0; files && i < files->len; i++) {
        g_autofree char *contents = NULL;
        if (!g_file_get_contents(files->pdata[i], &contents, NULL, error))
            return false;
        g_string_append_printf(text, "%s\n", contents);
    }
    const GPtrArray *lines = hd_argument_list(arguments, "ex");
    for (guint i = 0; lines && i < lines->len; i++)
        g_string_append_printf(text, "%s\n", (const char *)lines->pdata[i]);
    chosen->script = g_strsplit(g_strchomp(text->str), "\n", -1);
    return true;
}

static bool joins(const settings *chosen)
{
    return chosen->attach || chosen->options.job;
}

static bool check_combination(const hd_arguments *arguments, const settings *chosen, GError **error)
{
    if ((chosen->attach != 0) + (chosen->options.job != NULL) + (arguments->operand_count > 0) != 1)
        return hd_fail(error, "give either a command, as in `heddle debug -- mpiexec -n 4 ./app`, "
                              "or --attach PID, or --job ID.");
    if (chosen->batch + chosen->wait + (chosen->front_end >= 0) > 1)
        return hd_fail(error, "give only one of --batch, --wait and --with.");
    if (chosen->wait && (joins(chosen) || *chosen->script))
        return hd_fail(error, "--wait starts a job for your own debugger, so it takes neither "
                              "--attach nor commands.");
    if (joins(chosen) && (hd_argument(arguments, "stdin") || hd_argument(arguments, "program")))
        return hd_fail(error, "--stdin and --program are for a job that heddle starts.");
    const hd_rank_set *ranks = chosen->options.chosen;
    if (ranks && hd_rank_set_size(ranks) > HD_MOST_DEBUGGED_RANKS)
        return hd_fail(error, "--ranks takes at most %d ranks.", HD_MOST_DEBUGGED_RANKS);
    return true;
}

static bool read_settings(const hd_arguments *arguments, settings *chosen, GError **error)
{
    const char *text = hd_argument(arguments, "gdb");
    hd_debug_options *options = &chosen->options;
    options->gdb = text ? text : "gdb";
    options->remote_shell = hd_argument(arguments, "rsh");
    options->job = hd_argument(arguments, "job");
    chosen->batch = hd_argument(arguments, "batch");
    chosen->wait = hd_argument(arguments, "wait");
    if ((text = hd_argument(arguments, "ranks")) && g_ascii_strcasecmp(text, "all") != 0 &&
        !(options->chosen = hd_rank_set_parse("--ranks", text, error)))
        return false;
    if ((text = hd_argument(arguments, "attach")) &&
        !hd_parse_integer("--attach", text, 1, INT32_MAX, &chosen->attach, error))
        return false;
    if ((text = hd_argument(arguments, "with")) &&
        !hd_parse_choice("--with", text, HD_FRONT_ENDS, &chosen->front_end, error))
        return false;
    if ((text = hd_argument(arguments, "timeout")) &&
        !hd_parse_duration("--timeout", text, &options->timeout_ns, error))
        return false;
    return read_script(arguments, chosen, error) && check_combination(arguments, chosen, error);
}

static bool check_debugger(const settings *chosen, GError **error)
{
    if (chosen->front_end >= 0)
        return hd_front_end_check(chosen->front_end, chosen->options.gdb, error);
    g_autofree char *gdb = g_find_program_in_path(chosen->options.gdb);
    return gdb || chosen->wait ||
           hd_fail(error, "cannot find %s.\nInstall gdb, or name it with --gdb.",
                   chosen->options.gdb);
}

static bool start_job(const hd_arguments *arguments, const settings *chosen,
                      hd_debug_target *target, int *status, GError **error)
{
    g_autofree char *path = hd_program_find(arguments->operands[0], status, error);
    if (!path)
        return false;
    const char *input = hd_argument(arguments, "stdin");
    int file = input ? open(input, O_RDONLY | O_CLOEXEC) : -1;
    if (input && file < 0)
        return hd_fail(error, "cannot read %s: %s.\nGive --stdin a file.", input,
                       g_strerror(errno));
    bool stdin_is_free = chosen->batch || chosen->wait || chosen->front_end >= HD_FRONT_XTERM ||
                         (chosen->front_end >= 0 && g_getenv("TMUX"));
    hd_job_plan plan = {.command = arguments->operands,
                        .chosen = chosen->options.chosen,
                        .program = hd_argument(arguments, "program"),
                        .input = !input && stdin_is_free ? STDIN_FILENO : file,
                        .labels = !hd_argument(arguments, "no-labels"),
                        .random_addresses = hd_argument(arguments, "aslr")};
    bool started = hd_debug_target_start(target, &plan, error);
    if (input)
        close(file);
    return started;
}

static int run(const hd_arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    g_auto(settings) chosen = {.front_end = -1};
    if (!read_settings(arguments, &chosen, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    if (!check_debugger(&chosen, &error))
        return hd_failed(error);
    g_autoptr(hd_debug_target) target = hd_debug_target_new(&chosen.options);
    int status = HD_STATUS_FAILED;
    if (joins(&chosen) ? !hd_debug_target_join(target, (pid_t)chosen.attach, &error)
                       : !start_job(arguments, &chosen, target, &status, &error)) {
        hd_failed(error);
        return status;
    }
    status = chosen.wait             ? hd_debug_wait(target)
             : chosen.front_end >= 0 ? hd_debug_with(target, chosen.front_end, chosen.script)
                                     : hd_debug_dialogue(target, chosen.script, chosen.batch);
    /* A Ctrl-C that ends the session must end the shell's loop too. */
    return target->interrupted && status == 128 + SIGINT ? HD_STATUS_SIGNALLED + SIGINT : status;
}

static const hd_command_option options[] = {
    {"ranks", 0, "LIST", "debug only these ranks, such as 0,4-7; the others run freely"},
    {"ex", 0, "COMMAND", "run this first; may be repeated"},
    {"command", 'x', "FILE", "run the commands in this file, before those of -ex"},
    {"batch", 0, NULL, "no prompt: run the commands, let the job end, and exit with its status"},
    {"timeout", 0, "TIME", "then say where the ranks are, and quit with status 124"},
    {"attach", 'p', "PID", "join the job of this launcher or process"},
    {"job", 0, "ID", "join this Slurm job"},
    {"wait", 0, NULL, "only hold the ranks, for a debugger of your own"},
    {"with", 0, "DEBUGGER", "open tui, cgdb, lldb, xterm or ddd for each rank"},
    {"stdin", 0, "FILE", "the job's input"},
    {"program", 0, "NAME", "the program to debug, where a wrapper hides it"},
    {"no-labels", 0, NULL, "do not start the program's lines with their rank"},
    {"aslr", 0, NULL, "keep addresses random, which gdb and heddle otherwise turn off"},
    {"gdb", 0, "PROGRAM", "another gdb"},
    {"rsh", 0, "COMMAND", "reach other hosts with this, not with the launcher's remote shell"},
    {0}};

const hd_command hd_command_debug = {
    .name = "debug",
    .usage = "[options] [--] COMMAND... | --attach PID | --job ID",
    .summary = "Debug the ranks that you choose, from one gdb prompt.",
    .example = "heddle debug --ranks 0,4 -- mpiexec -n 5 ./app",
    .options = options,
    .wraps_command = true,
    .single_dash_names = true,
    .run = run,
};
