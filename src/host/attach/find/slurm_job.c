#include "host/attach/find/slurm_job.h"

#include "host/attach/find/local_ranks.h"
#include "host/attach/remote/questions.h"
#include "host/util/subprocess.h"

#include <string.h>
#include <unistd.h>

/* What squeue is asked to print. */
enum {
    RAW_ID,
    STATE,
    USER_ID,
    USER,
    NODES,
    FIELDS
};
#define FIELD_FORMAT "--format=%A|%T|%U|%u|%N"
/* Stands for the world of processes that no launcher numbered. */
#define NO_WORLD "none"

static GStrv ask_slurm(const char *job, GError **error)
{
    if (!*job || job[strspn(job, "0123456789_+")]) {
        hd_fail(error, "'%s' is not the id of a job.\nGive the number that `squeue --me` shows.",
                job);
        return NULL;
    }
    g_autofree char *option = g_strconcat("--jobs=", job, NULL), *out = NULL, *err = NULL;
    const char *command[] = {"squeue", "--noheader", "--states=all", option, FIELD_FORMAT, NULL};
    int status = 0;
    if (!hd_subprocess_run((char **)command, &out, &err, &status, NULL)) {
        hd_fail(error, "--job needs Slurm's squeue, which is not on the PATH.\n"
                       "Use it on a login node, or give the launcher's process id on its host.");
        return NULL;
    }
    g_auto(GStrv) fields = g_strsplit(g_strstrip(out), "|", FIELDS);
    if (strchr(out, '\n'))
        hd_fail(error, "%s names several jobs.\nGive one of them, such as %s_0 or %s+0.", job, job,
                job);
    else if (g_strv_length(fields) == FIELDS)
        return g_steal_pointer(&fields);
    else if (status == 0 || strstr(err, "Invalid job id"))
        hd_fail(error,
                "Slurm knows no job %s: it ended a while ago, or the id is wrong.\n"
                "`squeue --me` lists your jobs.",
                job);
    else
        hd_fail(error, "Slurm cannot be asked about job %s: %s", job, g_strstrip(err));
    return NULL;
}

static bool check_job(const char *job, char **fields, GError **error)
{
    g_autofree char *state = g_ascii_strdown(fields[STATE], -1);
    if (geteuid() != 0 && g_ascii_strtoull(fields[USER_ID], NULL, 10) != geteuid())
        return hd_fail(error, "job %s belongs to %s.\nRun heddle as that user.", job, fields[USER]);
    if (strcmp(state, "pending") == 0 || strcmp(state, "configuring") == 0)
        return hd_fail(error, "job %s is %s, so it has no processes yet.\nTry again once it runs.",
                       job, state);
    if (strcmp(state, "suspended") == 0)
        return hd_fail(error, "job %s is suspended.\nTry again once it runs.", job);
    return strcmp(state, "running") == 0 ||
           hd_fail(error,
                   "job %s has ended (%s).\nTo measure the next one, start it with `heddle run`.",
                   job, state);
}

/* Slurm's daemon starts each task, and the script too. This heddle is in a step of its own. */
static bool is_task_of(pid_t pid, const char *job)
{
    g_auto(GStrv) environment = hd_process_words(pid, HD_ENVIRONMENT);
    const char *step = g_environ_getenv(environment, "SLURM_STEP_ID");
    if (g_strcmp0(g_environ_getenv(environment, "SLURM_JOB_ID"), job) != 0 ||
        (step && g_strcmp0(step, g_getenv("SLURM_STEP_ID")) == 0))
        return false;
    g_autofree char *parent = hd_process_program((pid_t)hd_process_number(pid, "PPid"));
    return g_str_has_prefix(parent, "slurmstepd"); /* Debian adds to the name */
}

static void add_rows(json_t *rows, const GPtrArray *processes, int32_t size, bool is_launched)
{
    for (guint i = 0; i < processes->len; i++) {
        const hd_rank_process *process = HD_RANK_PROCESS(processes, i);
        hd_placement placement = {0};
        hd_process_placement(process->pid, &placement);
        g_autofree char *world = g_strdup_printf("%" G_GINT64_MODIFIER "x", placement.world);
        if (!hd_process_is_launcher(process->pid))
            json_array_append_new(rows, json_pack("[siii]", is_launched ? world : NO_WORLD,
                                                  process->rank, process->pid, size));
    }
}

json_t *hd_answer_job(const json_t *id)
{
    g_autoptr(hd_pid_tree) tree = hd_pid_tree_read();
    g_autoptr(GArray) all = hd_pid_tree_all(tree);
    json_t *rows = json_array();
    for (guint i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        if (!json_is_string(id) || !is_task_of(pid, json_string_value(id)))
            continue;
        g_autoptr(GPtrArray) processes = hd_rank_processes_new();
        int32_t size = hd_find_local_ranks(tree, pid, processes);
        bool is_launched = processes->len > 0;
        if (!is_launched)
            hd_find_plain_programs(tree, pid, processes);
        add_rows(rows, processes, size, is_launched);
    }
    return rows;
}

/* The launch that has most processes. A script's own programs count only if it has no launch. */
static const char *largest_world(const GPtrArray *questions, guint *launches)
{
    g_autoptr(GHashTable) sizes = g_hash_table_new(g_str_hash, g_str_equal);
    const char *largest = NO_WORLD;
    for (guint i = 0; i < questions->len; i++) {
        const json_t *rows = ((const hd_question *)questions->pdata[i])->answer;
        for (size_t k = 0; k < json_array_size(rows); k++) {
            const char *world = json_string_value(json_array_get(json_array_get(rows, k), 0));
            if (!world || strcmp(world, NO_WORLD) == 0)
                continue;
            guint size = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, world)) + 1;
            largest =
                size > GPOINTER_TO_UINT(g_hash_table_lookup(sizes, largest)) ? world : largest;
            g_hash_table_insert(sizes, (gpointer)world, GUINT_TO_POINTER(size));
        }
    }
    *launches = g_hash_table_size(sizes);
    return largest;
}

static void add_ranks(hd_ranks *ranks, json_t *rows, const char *host, const char *chosen)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *world;
        int rank, pid, size;
        if (json_unpack(json_array_get(rows, i), "[siii]", &world, &rank, &pid, &size) != 0 ||
            strcmp(world, chosen) != 0)
            continue;
        hd_rank_processes_add(ranks->processes,
                              ranks->launched ? rank : (int32_t)ranks->processes->len, pid, host);
        ranks->size = MAX(ranks->size, size);
    }
}

bool hd_find_slurm_job(hd_ranks *ranks, const char *job, GError **error)
{
    g_auto(GStrv) fields = ask_slurm(job, error);
    if (!fields || !check_job(job, fields, error))
        return false;
    if (!ranks->shell.words)
        ranks->shell = hd_remote_shell_of_job(fields[RAW_ID]);
    g_auto(GStrv) nodes = hd_slurm_hosts(fields[NODES]);
    g_autoptr(GPtrArray) questions = hd_questions_new();
    for (char **node = nodes; *node; node++)
        hd_ask_host(questions, &ranks->shell, *node, json_pack("{ss}", "job", fields[RAW_ID]));
    hd_questions_ask(questions, ranks->timeout_ns);
    guint launches;
    const char *world = largest_world(questions, &launches);
    ranks->launched = launches > 0;
    for (guint i = 0; i < questions->len; i++) {
        const hd_question *question = g_ptr_array_index(questions, i);
        if (!question->answer)
            g_ptr_array_add(ranks->problems, hd_host_problem(nodes[i], question));
        add_ranks(ranks, question->answer, nodes[i], world);
    }
    if (ranks->processes->len == 0 && ranks->problems->len > 0)
        return hd_fail(error, "%s", (const char *)g_ptr_array_index(ranks->problems, 0));
    if (launches > 1)
        g_ptr_array_add(ranks->problems,
                        g_strdup_printf("job %s runs %u launches, and this is the largest.\n"
                                        "For another, give its launcher's process id on that host.",
                                        job, launches));
    return ranks->processes->len > 0 ||
           hd_fail(error, "job %s runs no program at the moment.\nTry again once one has started.",
                   job);
}
