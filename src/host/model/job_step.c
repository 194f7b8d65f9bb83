#include "host/model/job_step.h"

hd_job_step *hd_job_steps_add(GArray *steps, char *const *command)
{
    hd_job_step step = {.command = g_strdupv((char **)command),
                        .exit_status = HD_EXIT_UNKNOWN,
                        .ranks = 1,
                        .findings = g_ptr_array_new(),
                        .notices = g_ptr_array_new_with_free_func(g_free)};
    g_array_append_val(steps, step);
    return &g_array_index(steps, hd_job_step, steps->len - 1);
}

hd_job *hd_job_of_step(const hd_job *whole, uint32_t number)
{
    const hd_job_step *step = hd_job_step_at(whole, number);
    hd_job *job = hd_job_new_with_paths(whole->paths);
    g_array_unref(job->metrics);
    job->metrics = g_array_ref(whole->metrics);
    g_strfreev(job->command);
    job->command = g_strdupv(step->command);
    job->start_epoch_ns = whole->start_epoch_ns + step->start_ns;
    job->wall_ns = step->wall_ns;
    job->exit_status = step->exit_status;
    job->ranks = step->ranks;
    for (uint32_t i = 0; i < step->processes; i++) {
        hd_process process = g_array_index(whole->processes, hd_process, step->first_process + i);
        process.start_ns -= MIN(step->start_ns, process.start_ns);
        process.end_ns -= MIN(step->start_ns, process.end_ns);
        g_array_append_val(job->processes, process);
    }
    return job;
}
