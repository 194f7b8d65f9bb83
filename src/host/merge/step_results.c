#include "host/merge/step_results.h"

#include "host/model/job_step.h"

#include <string.h>

void hd_take_step_results(hd_job *job, hd_cost_sums *costs, uint32_t number, hd_job *merged)
{
    hd_job_step *step = hd_job_step_at(job, number);
    for (guint i = 0; i < merged->processes->len; i++) {
        hd_process *process = &g_array_index(job->processes, hd_process, step->first_process + i);
        *process = g_array_index(merged->processes, hd_process, i);
        process->start_ns += step->start_ns;
        process->end_ns += step->start_ns;
    }
    for (guint i = 0; i < merged->costs->len; i++)
        hd_cost_sums_add(costs, &g_array_index(merged->costs, hd_cost, i));
    for (guint i = 0; i < merged->findings->len; i++)
        ((hd_finding *)merged->findings->pdata[i])->step = number;
    g_ptr_array_extend_and_steal(job->findings, merged->findings);
    merged->findings = hd_findings_new();
    for (guint i = 0; i < merged->notices->len; i++)
        g_ptr_array_add(step->notices, g_strdup(merged->notices->pdata[i]));
}

typedef enum {
    ENDED_THE_STEP,
    MISUSE,
    INTERRUPTION,
    LEAK,
    ADVICE
} gravity;

static gravity gravity_of(const hd_finding *finding)
{
    if (finding->rule)
        return g_str_has_suffix(finding->kind, "leak") ? LEAK : MISUSE;
    if (finding->saving_seconds > 0)
        return ADVICE;
    return strcmp(finding->kind, "interrupted") == 0 ? INTERRUPTION : ENDED_THE_STEP;
}

static int by_gravity(gconstpointer a, gconstpointer b)
{
    const hd_finding *first = *(hd_finding *const *)a, *second = *(hd_finding *const *)b;
    if (gravity_of(first) != gravity_of(second))
        return gravity_of(first) < gravity_of(second) ? -1 : 1;
    return (first->saving_seconds < second->saving_seconds) -
           (first->saving_seconds > second->saving_seconds);
}

void hd_sort_findings_of_steps(GPtrArray *findings)
{
    g_ptr_array_sort(findings, by_gravity);
}
