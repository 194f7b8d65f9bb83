#include "core/base/attributes.h"
#include "core/format/options.h"
#include "core/job/snapshot_request.h"
#include "core/os/clock.h"
#include "host/attach/find/first_rank.h"
#include "host/attach/find/search.h"
#include "host/attach/period.h"
#include "host/cli/command.h"
#include "host/merge/folder.h"
#include "host/run/run_ending.h"
#include "host/run/run_output.h"
#include "host/util/progress.h"
#include "host/util/values.h"

#include <signal.h>
#include <unistd.h>

#define DEFAULT_DURATION_NS (10 * HD_SECOND)
#define LONGEST_DURATION_NS (24 * 3600 * HD_SECOND)

static const char *run_folder;

static bool read_settings(const hd_arguments *arguments, hd_find_options *find,
                          hd_period_plan *plan, int64_t *pid, GError **error)
{
    const char *text;
    int64_t rate = 0;
    find->job = hd_argument(arguments, "job");
    find->remote_shell = hd_argument(arguments, "rsh");
    if (arguments->operand_count != !find->job)
        return hd_fail(error, "give the id of one launcher or process, or else --job.");
    if ((!find->job &&
         !hd_parse_integer("PID", arguments->operands[0], 1, INT32_MAX, pid, error)) ||
        ((text = hd_argument(arguments, "for")) &&
         !hd_parse_duration("--for", text, &plan->duration_ns, error)) ||
        ((text = hd_argument(arguments, "timeout")) &&
         !hd_parse_duration("--timeout", text, &find->timeout_ns, error)) ||
        ((text = hd_argument(arguments, "rate")) &&
         !hd_parse_integer("--rate", text, 1, HD_RATE_MAX, &rate, error)))
        return false;
    plan->rate = (uint32_t)rate;
    return (plan->duration_ns > 0 && plan->duration_ns <= LONGEST_DURATION_NS) ||
           hd_fail(error, "--for takes a time above 0 and up to a day, such as 30s.");
}

static void end_early(G_GNUC_UNUSED int signal)
{
    hd_period_end_early(run_folder);
}

/* Each cause once, with its ranks; NULL for none. */
static char *problems_of(const hd_ranks *ranks, bool *has_any_rank)
{
    g_autoptr(GHashTable) by_cause =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    for (guint i = 0; i < ranks->processes->len; i++) {
        const hd_rank_process *process = HD_RANK_PROCESS(ranks->processes, i);
        *has_any_rank |= !process->problem;
        if (process->problem && !g_hash_table_contains(by_cause, process->problem)) {
            g_hash_table_insert(by_cause, process->problem, hd_rank_set_new());
            g_ptr_array_add(causes, process->problem);
        }
        if (process->problem)
            hd_rank_set_add(g_hash_table_lookup(by_cause, process->problem), process->rank);
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < causes->len; i++) {
        g_autofree char *who =
            ranks->launched || ranks->size > 1
                ? hd_rank_set_label(g_hash_table_lookup(by_cause, causes->pdata[i]))
                : g_strdup("the process");
        g_string_append_printf(text, "%s could not be read: %s\n", who, (char *)causes->pdata[i]);
    }
    for (guint i = 0; i < ranks->problems->len; i++)
        g_string_append_printf(text, "%s\n", (char *)ranks->problems->pdata[i]);
    g_strchomp(text->str);
    return g_string_free(text, text->len == 0);
}

static bool record(hd_launch *launch, hd_ranks *ranks, hd_period_plan *plan, GError **error)
{
    plan->folder = run_folder = launch->folder;
    plan->run_id = launch->run.id;
    plan->ranks = ranks->size;
    hd_note_write(launch->folder, HD_FILE_REQUEST, NULL, 0);
    struct sigaction action = {.sa_handler = end_early, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    hd_progress_begin("sampling", plan->duration_ns / HD_SECOND);
    hd_record_period(ranks, plan);
    hd_progress_end();
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    bool has_any_rank = false;
    g_autofree char *problems = problems_of(ranks, &has_any_rank);
    if (has_any_rank)
        return hd_period_conclude(launch, problems, error);
    hd_output_abandon(launch);
    return hd_fail(error, "%s", problems);
}

static int run(const hd_arguments *arguments)
{
    g_autoptr(GError) error = NULL;
    hd_find_options find = {0};
    hd_period_plan plan = {.duration_ns = DEFAULT_DURATION_NS};
    int64_t pid = 0;
    if (!read_settings(arguments, &find, &plan, &pid, &error))
        return hd_wrong_call(arguments, "%s", error->message);
    g_autoptr(hd_ranks) ranks = hd_ranks_find((pid_t)pid, &find, &error);
    if (!ranks)
        return hd_failed(error);
    g_auto(hd_first_rank) first = hd_first_rank_read(ranks);
    g_auto(hd_launch)
        launch = {.options = {[HD_OPTION_OUTPUT] = g_strdup(hd_argument(arguments, "output")),
                              [HD_OPTION_FORCE] = g_strdup(hd_argument(arguments, "force")),
                              [HD_OPTION_QUIET] = g_strdup(hd_argument(arguments, "quiet"))},
                  .job_id = (uint64_t)g_random_int() << 32 | g_random_int(),
                  .run = {.command = g_strdupv(first.command),
                          .with_source = !hd_argument(arguments, "no-source"),
                          .start_epoch_ns = hd_os_epoch_ns()}};
    if (!hd_output_claim(&launch, &error))
        return hd_failed(error);
    int lock = hd_folder_lock(launch.folder, true);
    bool is_recorded = record(&launch, ranks, &plan, &error);
    close(lock);
    return is_recorded ? HD_STATUS_OK : hd_failed(error);
}

static const hd_command_option options[] = {
    {"job", 0, "ID", "a Slurm job, in place of a process"},
    {"for", 0, "TIME", "how long to sample (10s); Ctrl-C ends it sooner"},
    {"output", 'o', "PATH", "the recording; by default a new name made from the program's"},
    {"force", 0, NULL, "replace a file at that path"},
    {"rate", 0, "HZ", "samples per second per thread"},
    {"no-source", 0, NULL, "keep no source text in the recording"},
    {"quiet", 'q', NULL, "no summary"},
    {"rsh", 0, "COMMAND", "reach other hosts with this, not with the launcher's remote shell"},
    {"timeout", 0, "TIME", "for another host to answer (10s)"},
    {0}};

const hd_command hd_command_attach = {
    .name = "attach",
    .usage = "[options] PID | --job ID",
    .summary = "Record a period of a job that is already running, and print a summary.",
    .example = "heddle attach --for 30s $(pgrep -n mpirun)\n  heddle attach --job 81234",
    .options = options,
    .run = run,
};
