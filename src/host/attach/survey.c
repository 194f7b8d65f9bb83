#include "host/attach/survey.h"

#include "host/attach/find/search.h"
#include "host/attach/read/queues.h"
#include "host/attach/read/take_snapshots.h"
#include "host/attach/remote/questions.h"
#include "host/attach/remote/snapshots_json.h"
#include "host/util/progress.h"

/* A host that has answered once is alive, and may now have large debug files to read. */
#define TIMEOUTS_FOR_A_SURVEY 6

typedef struct {
    GPtrArray *questions;
    uint64_t timeout_ns;
} remote_work;

/* An empty snapshot for each process. */
static GPtrArray *snapshots_of(const GPtrArray *processes)
{
    GPtrArray *snapshots = hd_process_snapshots_new();
    for (guint i = 0; i < processes->len; i++) {
        const hd_rank_process *process = HD_RANK_PROCESS(processes, i);
        hd_process_snapshots_add(snapshots, process->rank, process->pid);
    }
    return snapshots;
}

json_t *hd_answer_queues(const json_t *rows)
{
    g_autoptr(GPtrArray) processes = hd_ranks_from_json(rows);
    g_autoptr(GPtrArray) snapshots = snapshots_of(processes);
    g_autoptr(hd_paths) paths = hd_paths_new();
    hd_read_queues(snapshots);
    return hd_snapshots_to_json(paths, snapshots);
}

/* Another heddle on this host reads the queues, since the MPI's library may crash or hang. */
static void add_queues(const GPtrArray *processes, hd_paths *paths, uint64_t timeout_ns,
                       const GPtrArray *snapshots)
{
    g_autoptr(hd_variables) variables = hd_variables_new();
    if (!hd_has_queue_library(variables, ((hd_process_snapshot *)snapshots->pdata[0])->pid))
        return;
    g_autoptr(GPtrArray) read = snapshots_of(processes);
    g_autoptr(GPtrArray) questions = hd_questions_new();
    hd_question *question =
        hd_ask_host(questions, NULL, NULL, json_pack("{so}", "queues", hd_json_ranks(processes)));
    hd_questions_ask(questions, timeout_ns);
    hd_snapshots_from_json(question->answer, paths, read);
    for (guint i = 0; i < read->len; i++) {
        hd_process_snapshot *snapshot = snapshots->pdata[i], *queues = read->pdata[i];
        snapshot->pending = g_steal_pointer(&queues->pending);
        snapshot->pending_problem =
            question->answer
                ? g_steal_pointer(&queues->pending_problem)
                : g_strdup_printf("the MPI's message-queue library failed: %s", question->failure);
    }
}

static GPtrArray *survey_this_host(const GPtrArray *processes, const hd_survey_options *options,
                                   uint64_t timeout_ns, hd_paths *paths)
{
    GPtrArray *snapshots = snapshots_of(processes);
    if (snapshots->len == 0)
        return snapshots;
    g_autoptr(hd_symbols) symbols = hd_symbols_new();
    for (uint32_t round = 0; round < options->snapshots; round++) {
        if (round > 0)
            g_usleep(options->interval_ns / 1000);
        for (guint i = 0; round > 0 && i < snapshots->len; i++)
            hd_process_snapshot_renew(snapshots->pdata[i]);
        hd_take_snapshots(symbols, paths, options->with_helpers, snapshots);
        hd_progress_advance(1);
    }
    add_queues(processes, paths, timeout_ns, snapshots);
    return snapshots;
}

#define REQUEST_FORMAT "[oiIbI]"

static json_t *request_for(const hd_host_ranks *host, const hd_survey_options *options,
                           uint64_t timeout_ns)
{
    return json_pack("{s" REQUEST_FORMAT "}", "survey", hd_json_ranks(host->processes),
                     (int)options->snapshots, (json_int_t)options->interval_ns,
                     options->with_helpers, (json_int_t)timeout_ns);
}

json_t *hd_answer_survey(const json_t *request)
{
    json_t *rows;
    int rounds, with_helpers;
    json_int_t interval_ns, timeout_ns;
    if (json_unpack((json_t *)request, REQUEST_FORMAT, &rows, &rounds, &interval_ns, &with_helpers,
                    &timeout_ns) != 0)
        return NULL;
    hd_survey_options options = {MAX(rounds, 1), interval_ns, with_helpers};
    g_autoptr(hd_ranks) ranks = hd_ranks_new();
    g_ptr_array_unref(ranks->processes);
    ranks->processes = hd_ranks_from_json(rows);
    hd_ranks_announce(ranks);
    g_autoptr(hd_paths) paths = hd_paths_new();
    g_autoptr(GPtrArray) snapshots =
        survey_this_host(ranks->processes, &options, timeout_ns, paths);
    return hd_snapshots_to_json(paths, snapshots);
}

static void *ask_hosts(void *data)
{
    const remote_work *work = data;
    hd_questions_ask(work->questions, work->timeout_ns);
    return NULL;
}

static void add_answer(GPtrArray *snapshots, hd_paths *paths, const hd_host_ranks *host,
                       const hd_question *question)
{
    GPtrArray *added = snapshots_of(host->processes);
    for (guint i = hd_snapshots_from_json(question->answer, paths, added); i < added->len; i++)
        ((hd_process_snapshot *)added->pdata[i])->problem = hd_host_problem(host->host, question);
    g_ptr_array_extend_and_steal(snapshots, added);
}

static int by_rank(const void *a, const void *b)
{
    return (*(hd_process_snapshot *const *)a)->rank - (*(hd_process_snapshot *const *)b)->rank;
}

GPtrArray *hd_survey_take(hd_ranks *ranks, const hd_survey_options *options, hd_paths *paths)
{
    hd_ranks_announce(ranks);
    g_autoptr(GArray) hosts = hd_ranks_by_host(ranks);
    g_autoptr(GPtrArray) questions = hd_questions_new();
    for (guint i = 0; i < hosts->len; i++) {
        const hd_host_ranks *host = &g_array_index(hosts, hd_host_ranks, i);
        hd_ask_host(questions, &ranks->shell, host->host,
                    request_for(host, options, ranks->timeout_ns));
    }
    remote_work work = {questions, TIMEOUTS_FOR_A_SURVEY * ranks->timeout_ns +
                                       options->snapshots * options->interval_ns};
    GThread *asker = g_thread_new("hosts", ask_hosts, &work);
    g_autoptr(GPtrArray) here = g_ptr_array_new();
    for (guint i = 0; i < ranks->processes->len; i++) {
        if (!HD_RANK_PROCESS(ranks->processes, i)->host)
            g_ptr_array_add(here, HD_RANK_PROCESS(ranks->processes, i));
    }
    GPtrArray *snapshots = survey_this_host(here, options, ranks->timeout_ns, paths);
    g_thread_join(asker);

    for (guint i = 0; i < hosts->len; i++)
        add_answer(snapshots, paths, &g_array_index(hosts, hd_host_ranks, i),
                   g_ptr_array_index(questions, i));
    for (guint i = 0; i < ranks->processes->len; i++) {
        const hd_rank_process *process = HD_RANK_PROCESS(ranks->processes, i);
        if (process->problem)
            hd_process_snapshots_add(snapshots, process->rank, process->pid)->problem =
                g_strdup(process->problem);
    }
    g_ptr_array_sort(snapshots, by_rank);
    return snapshots;
}
