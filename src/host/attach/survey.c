#include "host/attach/survey.h"

#include "host/attach/find/announcement.h"
#include "host/attach/find/search.h"
#include "host/attach/queues.h"
#include "host/attach/remote/questions.h"
#include "host/attach/survey_json.h"
#include "host/util/progress.h"

/* A host that has answered once is alive, and may now have large debug files to read. */
#define TIMEOUTS_FOR_A_SURVEY 6

typedef struct {
    GPtrArray *questions;
    uint64_t timeout_ns;
} remote_work;

static void free_survey(void *data)
{
    hd_rank_survey *survey = data;
    g_ptr_array_unref(survey->snapshots);
    json_decref(survey->queues);
    g_free(survey);
}

GPtrArray *hd_surveys_new(void)
{
    return g_ptr_array_new_with_free_func(free_survey);
}

hd_rank_survey *hd_surveys_add(GPtrArray *surveys, int32_t rank)
{
    hd_rank_survey *survey = g_new(hd_rank_survey, 1);
    *survey = (hd_rank_survey){
        rank, g_ptr_array_new_with_free_func((GDestroyNotify)hd_snapshot_free), NULL};
    g_ptr_array_add(surveys, survey);
    return survey;
}

static void take_snapshots(hd_rank_survey **surveys, const GArray *pids,
                           const hd_survey_options *options)
{
    g_autoptr(hd_symbols) symbols = hd_symbols_new();
    for (uint32_t round = 0; round < options->snapshots; round++) {
        if (round > 0)
            g_usleep(options->interval_ns / 1000);
        g_autoptr(GPtrArray) snapshots =
            hd_snapshots_take(symbols, (pid_t *)pids->data, pids->len, options->with_helpers);
        for (guint i = pids->len; i-- > 0;)
            g_ptr_array_add(surveys[i]->snapshots, g_ptr_array_steal_index(snapshots, i));
        hd_progress_advance(1);
    }
}

static void read_queues(hd_rank_survey **surveys, const GArray *pids, uint64_t timeout_ns)
{
    g_autoptr(hd_variables) variables = hd_variables_new();
    if (!hd_has_queue_library(variables, g_array_index(pids, pid_t, 0)))
        return;
    json_t *rows = json_array();
    for (guint i = 0; i < pids->len; i++)
        json_array_append_new(rows,
                              json_pack("[ii]", surveys[i]->rank, g_array_index(pids, pid_t, i)));
    g_autoptr(GPtrArray) questions = hd_questions_new();
    hd_question *question = hd_ask_host(questions, NULL, NULL, json_pack("{so}", "queues", rows));
    hd_questions_ask(questions, timeout_ns);
    for (guint i = 0; i < pids->len; i++)
        surveys[i]->queues =
            question->answer
                ? json_incref(json_array_get(question->answer, i))
                : json_sprintf("the MPI's message-queue library failed: %s", question->failure);
}

static GArray *local_pids(const GArray *processes)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (guint i = 0; i < processes->len; i++) {
        if (!HD_RANK_PROCESS(processes, i)->host)
            g_array_append_val(pids, HD_RANK_PROCESS(processes, i)->pid);
    }
    return pids;
}

static GPtrArray *survey_this_host(const GArray *processes, const hd_survey_options *options,
                                   uint64_t timeout_ns)
{
    GPtrArray *surveys = hd_surveys_new();
    for (guint i = 0; i < processes->len; i++) {
        if (!HD_RANK_PROCESS(processes, i)->host)
            hd_surveys_add(surveys, HD_RANK_PROCESS(processes, i)->rank);
    }
    if (surveys->len == 0)
        return surveys;
    g_autoptr(GArray) pids = local_pids(processes);
    take_snapshots((hd_rank_survey **)surveys->pdata, pids, options);
    if (options->with_queues)
        read_queues((hd_rank_survey **)surveys->pdata, pids, timeout_ns);
    return surveys;
}

#define REQUEST_FORMAT "[oiIbbI]"

static json_t *request_for(const hd_host_ranks *host, const hd_survey_options *options,
                           uint64_t timeout_ns)
{
    return json_pack("{s" REQUEST_FORMAT "}", "survey", hd_json_ranks(host->processes),
                     (int)options->snapshots, (json_int_t)options->interval_ns,
                     options->with_helpers, options->with_queues, (json_int_t)timeout_ns);
}

json_t *hd_answer_survey(const json_t *request)
{
    json_t *rows;
    int snapshots, with_helpers, with_queues;
    json_int_t interval_ns, timeout_ns;
    if (json_unpack((json_t *)request, REQUEST_FORMAT, &rows, &snapshots, &interval_ns,
                    &with_helpers, &with_queues, &timeout_ns) != 0)
        return NULL;
    hd_survey_options options = {MAX(snapshots, 1), interval_ns, with_helpers, with_queues};
    g_autoptr(GArray) processes = hd_ranks_from_json(rows);
    g_autoptr(GArray) pids = local_pids(processes);
    g_autoptr(hd_variables) variables = hd_variables_new();
    hd_announcement *announcement = hd_announce(variables, (pid_t *)pids->data, pids->len);
    g_autoptr(GPtrArray) surveys = survey_this_host(processes, &options, timeout_ns);
    hd_announcement_free(announcement);

    json_t *answer = json_array();
    for (guint i = 0; i < surveys->len; i++)
        json_array_append_new(answer, hd_survey_to_json(g_ptr_array_index(surveys, i)));
    return answer;
}

static void *ask_hosts(void *data)
{
    const remote_work *work = data;
    hd_questions_ask(work->questions, work->timeout_ns);
    return NULL;
}

/* Takes over `problem`. */
static void add_failure(hd_rank_survey *survey, pid_t pid, char *problem)
{
    hd_snapshot *snapshot = hd_snapshot_new(pid);
    snapshot->problem = problem;
    g_ptr_array_add(survey->snapshots, snapshot);
}

static void add_answer(GPtrArray *surveys, const hd_host_ranks *host, const hd_question *question)
{
    for (guint i = 0; i < host->processes->len; i++) {
        const hd_rank_process *process = g_ptr_array_index(host->processes, i);
        hd_rank_survey *survey = hd_surveys_add(surveys, process->rank);
        if (!hd_survey_from_json(json_array_get(question->answer, i), survey))
            add_failure(survey, process->pid, hd_host_problem(host->host, question));
    }
}

static int by_rank(const void *a, const void *b)
{
    return (*(hd_rank_survey *const *)a)->rank - (*(hd_rank_survey *const *)b)->rank;
}

GPtrArray *hd_survey_take(hd_ranks *ranks, const hd_survey_options *options)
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
    GPtrArray *surveys = survey_this_host(ranks->processes, options, ranks->timeout_ns);
    g_thread_join(asker);

    for (guint i = 0; i < hosts->len; i++)
        add_answer(surveys, &g_array_index(hosts, hd_host_ranks, i),
                   g_ptr_array_index(questions, i));
    for (guint i = 0; i < ranks->processes->len; i++) {
        const hd_rank_process *process = HD_RANK_PROCESS(ranks->processes, i);
        if (process->problem)
            add_failure(hd_surveys_add(surveys, process->rank), process->pid,
                        g_strdup(process->problem));
    }
    g_ptr_array_sort(surveys, by_rank);
    return surveys;
}
