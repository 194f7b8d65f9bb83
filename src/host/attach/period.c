#include "host/attach/period.h"

#include "host/attach/remote/questions.h"
#include "host/util/json_text.h"

/* A host may have large files to read before and after its period. */
#define TIMEOUTS_BESIDE_THE_PERIOD 6
#define REQUEST_FORMAT "[osIiIi]"

typedef struct {
    GPtrArray *questions;
    uint64_t timeout_ns;
} remote_work;

json_t *hd_answer_period(const json_t *request)
{
    json_t *rows;
    json_int_t run_id, duration_ns;
    int rate;
    hd_period_plan plan = {.is_asked = true};
    if (json_unpack((json_t *)request, REQUEST_FORMAT, &rows, &plan.folder, &run_id, &plan.ranks,
                    &duration_ns, &rate) != 0)
        return NULL;
    plan.run_id = (uint64_t)run_id;
    plan.duration_ns = (uint64_t)duration_ns;
    plan.rate = (uint32_t)rate;
    g_autoptr(GPtrArray) processes = hd_ranks_from_json(rows);
    hd_record_host_period(processes, &plan);
    json_t *problems = json_array();
    for (guint i = 0; i < processes->len; i++)
        json_array_append_new(problems, hd_json_text(HD_RANK_PROCESS(processes, i)->problem));
    return problems;
}

static void *ask_hosts(void *data)
{
    const remote_work *work = data;
    hd_questions_ask_at_once(work->questions, work->timeout_ns);
    return NULL;
}

void hd_record_period(hd_ranks *ranks, const hd_period_plan *plan)
{
    g_autoptr(GArray) hosts = hd_ranks_by_host(ranks);
    g_autoptr(GPtrArray) questions = hd_questions_new();
    for (guint i = 0; i < hosts->len; i++) {
        const hd_host_ranks *host = &g_array_index(hosts, hd_host_ranks, i);
        hd_ask_host(questions, &ranks->shell, host->host,
                    json_pack("{s" REQUEST_FORMAT "}", "period", hd_json_ranks(host->processes),
                              plan->folder, (json_int_t)plan->run_id, plan->ranks,
                              (json_int_t)plan->duration_ns, (int)plan->rate));
    }
    remote_work work = {questions,
                        plan->duration_ns + TIMEOUTS_BESIDE_THE_PERIOD * ranks->timeout_ns};
    GThread *asker = g_thread_new("hosts", ask_hosts, &work);
    g_autoptr(GPtrArray) here = g_ptr_array_new();
    for (guint i = 0; i < ranks->processes->len; i++) {
        if (!HD_RANK_PROCESS(ranks->processes, i)->host)
            g_ptr_array_add(here, HD_RANK_PROCESS(ranks->processes, i));
    }
    hd_record_host_period(here, plan);
    g_thread_join(asker);

    for (guint i = 0; i < hosts->len; i++) {
        const hd_host_ranks *host = &g_array_index(hosts, hd_host_ranks, i);
        const hd_question *question = g_ptr_array_index(questions, i);
        for (guint k = 0; k < host->processes->len; k++)
            HD_RANK_PROCESS(host->processes, k)->problem =
                question->answer ? g_strdup(json_string_value(json_array_get(question->answer, k)))
                                 : hd_host_problem(host->host, question);
    }
}
