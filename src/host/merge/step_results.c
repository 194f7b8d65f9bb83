#include "host/merge/step_results.h"

#include "host/model/job_step.h"

void hd_take_step_results(hd_job *job, uint32_t number, hd_job *merged)
{
    hd_job_step *step = hd_job_step_at(job, number);
    for (guint i = 0; i < merged->processes->len; i++) {
        hd_process *process = &g_array_index(job->processes, hd_process, step->first_process + i);
        *process = g_array_index(merged->processes, hd_process, i);
        process->start_ns += step->start_ns;
        process->end_ns += step->start_ns;
    }
    hd_costs_add_all(job->costs, merged->costs);
    for (guint i = 0; i < merged->findings->len; i++)
        ((hd_finding *)merged->findings->pdata[i])->step = number;
    g_ptr_array_extend_and_steal(job->findings, merged->findings);
    merged->findings = hd_findings_new();
    for (guint i = 0; i < merged->notices->len; i++)
        g_ptr_array_add(step->notices, g_strdup(merged->notices->pdata[i]));
}
