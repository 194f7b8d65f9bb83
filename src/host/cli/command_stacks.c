#include "host/attach/find/first_rank.h"
#include "host/attach/find/search.h"
#include "host/attach/read/core_file.h"
#include "host/attach/survey.h"
#include "host/cli/command.h"
#include "host/report/job_stacks_text.h"
#include "host/run/hang/inquiry.h"
#include "host/util/progress.h"
#include "host/util/values.h"

#include <string.h>

#define MAX_SNAPSHOTS 1000
#define DEFAULT_INTERVAL_NS 500000000

typedef struct {
    hd_find_options find;
    hd_survey_options survey;
    bool whole;
    hd_rank_set *only; /* NULL for all ranks */
} settings;

static bool read_settings(const hd_arguments *arguments, settings *chosen, GError **error)
{
    const char *text;
    int64_t snapshots = 1;
    int method = HD_FIND_BY_ANY;
    chosen->survey.interval_ns = DEFAULT_INTERVAL_NS;
    if ((text = hd_argument(arguments, "interval"))) {
        snapshots = 3;
        if (!hd_parse_duration("--interval", text, &chosen->survey.interval_ns, error))
            return false;
    }
    if ((text = hd_argument(arguments, "repeat")) &&
        !hd_parse_integer("--repeat", text, 1, MAX_SNAPSHOTS, &snapshots, error))
        return false;
    if ((text = hd_argument(arguments, "timeout")) &&
        !hd_parse_duration("--timeout", text, &chosen->find.timeout_ns, error))
        return false;
    if ((text = hd_argument(arguments, "find-by")) &&
        !hd_parse_choice("--find-by", text, HD_FIND_METHODS, &method, error))
        return false;
    if ((text = hd_argument(arguments, "ranks")) &&
        !(chosen->only = hd_rank_set_parse("--ranks", text, error)))
        return false;
    chosen->whole = hd_argument(arguments, "all") != NULL;
    chosen->find.method = method;
    chosen->find.remote_shell = hd_argument(arguments, "rsh");
    chosen->find.job = hd_argument(arguments, "job");
    chosen->survey.snapshots = (uint32_t)snapshots;
    chosen->survey.with_helpers = chosen->whole;
    return true;
}

static int print(const hd_arguments *arguments, const hd_job_stacks *stacks, const char *subject)
{
    bool any = stacks->read->len > 0;
    if (any && hd_argument(arguments, "json")) {
        g_autoptr(json_t) value = hd_json_job_stacks(stacks);
        hd_json_print(value, stdout);
    } else if (any) {
        hd_text text = hd_text_for(stdout);
        hd_print_job_stacks(&text, stacks);
    }
    fflush(stdout);
    hd_say_stacks_problems(stacks, subject);
    return any ? HD_STATUS_OK : HD_STATUS_FAILED;
}

static bool keep_only(hd_ranks *ranks, const hd_rank_set *only, GError **error)
{
    hd_ranks_keep(ranks, only);
    return ranks->processes->len > 0 ||
           hd_fail(error, "none of the ranks in --ranks was found.\nThe job has ranks 0 to %d.",
                   ranks->size - 1);
}

/* Adds the problems of the search, and names the wanted ranks that it did not find. */
static void add_missing(hd_job_stacks *stacks, const hd_ranks *ranks, const hd_rank_set *only)
{
    for (guint i = 0; i < ranks->problems->len; i++)
        hd_job_stacks_add_problem(stacks, g_ptr_array_index(ranks->problems, i));
    g_autoptr(hd_rank_set) all = hd_rank_set_of(0, ranks->size - 1);
    g_autoptr(hd_rank_set) not_missing = hd_rank_set_of(ranks->size, INT32_MAX);
    for (guint i = 0; i < ranks->processes->len; i++)
        hd_rank_set_add(not_missing, HD_RANK_PROCESS(ranks->processes, i)->rank);
    g_autoptr(hd_rank_set) missing = hd_rank_set_without(only ? only : all, not_missing);
    const char *message = ranks->problems->len > 0
                              ? "it was not found."
                              : "it was not found: it has ended, or has not started yet.";
    if ((ranks->starter || ranks->shell.is_srun) && missing->len > 0)
        hd_rank_set_add_all(hd_job_stacks_add_problem(stacks, message), missing);
}

static void add_deadlock(hd_job_stacks *stacks, const hd_ranks *ranks)
{
    g_auto(hd_first_rank) first = hd_first_rank_read(ranks);
    hd_finding *deadlock =
        first.folder && first.run_id && first.hang_after
            ? hd_prove_deadlock(first.folder, g_ascii_strtoull(first.run_id, NULL, 16))
            : NULL;
    if (deadlock)
        g_ptr_array_add(stacks->findings, deadlock);
    if (first.folder && !first.hang_after && ranks->size > 1)
        hd_say("this job keeps no tables of waits, so no deadlock can be proved.\n"
               "Any --hang-after, such as `heddle run --hang-after 24h`, keeps them.");
}

static hd_job_stacks *survey_job(pid_t pid, const settings *chosen, char **subject, GError **error)
{
    g_autoptr(hd_ranks) ranks = hd_ranks_find(pid, &chosen->find, error);
    if (!ranks || (chosen->only && !keep_only(ranks, chosen->only, error)))
        return NULL;
    if (!ranks->launched && ranks->size == 1)
        *subject = g_strdup_printf("process %d", HD_RANK_PROCESS(ranks->processes, 0)->pid);
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GPtrArray) snapshots = hd_survey_take(ranks, &chosen->survey, paths);
    hd_job_stacks *stacks = hd_job_stacks_new(
        paths, snapshots,
        ranks->starter || chosen->find.job ? ranks->size : (int32_t)snapshots->len, chosen->whole);
    add_missing(stacks, ranks, chosen->only);
    add_deadlock(stacks, ranks);
    return stacks;
}

static int show_job(const hd_arguments *arguments, pid_t pid, const settings *chosen)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *subject = NULL;
    hd_progress_begin("taking snapshots", chosen->survey.snapshots);
    g_autoptr(hd_job_stacks) stacks = survey_job(pid, chosen, &subject, &error);
    hd_progress_end();
    return stacks ? print(arguments, stacks, subject) : hd_failed(error);
}

static int show_cores(const hd_arguments *arguments, const settings *chosen)
{
    g_autoptr(hd_symbols) symbols = hd_symbols_new();
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GPtrArray) snapshots = hd_process_snapshots_new();
    for (int i = 0; i < arguments->operand_count; i++) {
        g_autoptr(GError) error = NULL;
        hd_process_snapshot *core =
            hd_core_read(symbols, paths, arguments->operands[i], chosen->whole, snapshots, &error);
        if (!core)
            hd_failed(error);
        else if (core->rank < 0)
            core->rank = i;
    }
    g_autoptr(hd_job_stacks) stacks =
        hd_job_stacks_new(paths, snapshots, (int32_t)snapshots->len, chosen->whole);
    return print(arguments, stacks, arguments->operand_count == 1 ? arguments->operands[0] : NULL);
}

static bool is_number(const char *text)
{
    return text[strspn(text, " +0123456789")] == '\0';
}

static int run(const hd_arguments *arguments)
{
    bool has_job = hd_argument(arguments, "job");
    if (has_job == (arguments->operand_count > 0))
        return hd_wrong_call(arguments,
                             "give the id of a launcher or process, or core files, or else --job.");
    bool live = has_job || is_number(arguments->operands[0]);
    if (live && arguments->operand_count > 1)
        return hd_wrong_call(arguments,
                             "give one process id; that of the launcher shows all ranks.");

    g_autoptr(GError) error = NULL;
    settings chosen = {0};
    int64_t pid = 0;
    bool valid = read_settings(arguments, &chosen, &error) &&
                 (!live || has_job ||
                  hd_parse_integer("PID", arguments->operands[0], 1, INT32_MAX, &pid, &error));
    g_autoptr(hd_rank_set) only = chosen.only;
    if (!valid)
        return hd_wrong_call(arguments, "%s", error->message);
    if (!live && (only || chosen.survey.snapshots > 1))
        return hd_wrong_call(arguments, "--ranks, --repeat and --interval are for a running job.");
    return live ? show_job(arguments, (pid_t)pid, &chosen) : show_cores(arguments, &chosen);
}

static const hd_command_option options[] = {
    {"job", 0, "ID", "a Slurm job, in place of a process"},
    {"json", 0, NULL, "print JSON"},
    {"repeat", 'n', "COUNT", "take several snapshots, to tell moving from stuck"},
    {"interval", 0, "TIME", "between snapshots (0.5s); by itself it asks for 3"},
    {"ranks", 0, "LIST", "only these ranks, such as 0,4-7"},
    {"all", 0, NULL, "also show the frames inside MPI, and helper threads"},
    {"rsh", 0, "COMMAND", "reach other hosts with this, not with the launcher's remote shell"},
    {"timeout", 0, "TIME", "for another host to answer (10s)"},
    {"find-by", 0, "METHOD", "find ranks only by proc, mpir or pmix"},
    {0}};

const hd_command hd_command_stacks = {
    .name = "stacks",
    .usage = "[options] PID | CORE... | --job ID",
    .summary = "Show where each rank of a running job is, or was when it dumped core.",
    .example = "heddle stacks --repeat 3 $(pgrep -n mpirun)",
    .options = options,
    .run = run,
};
