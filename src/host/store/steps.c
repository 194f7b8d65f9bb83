#include "host/store/steps.h"

hd_recording *hd_recording_of_step(hd_recording *whole, uint32_t number)
{
    const hd_job_step *step = hd_job_step_at(whole->job, number);
    hd_recording *recording = g_memdup2(whole, sizeof *whole);
    recording->whole = whole;
    recording->step = number;
    hd_job *job = recording->job = hd_job_of_step(whole->job, number);
    g_ptr_array_unref(job->findings);
    job->findings = g_ptr_array_ref(step->findings);
    for (guint i = 0; i < whole->job->notices->len - whole->job->notices_of_steps; i++)
        g_ptr_array_add(job->notices, g_strdup(whole->job->notices->pdata[i]));
    for (guint i = 0; i < step->notices->len; i++)
        g_ptr_array_add(job->notices, g_strdup(step->notices->pdata[i]));
    return recording;
}

hd_rows hd_rows_of_steps(hd_recording *recording, const char *query)
{
    uint32_t only = hd_recording_only_step(recording);
    return hd_rows_query(recording->database, query, only ? only : 1,
                         only ? only : recording->job->steps->len);
}

uint32_t hd_recording_only_step(const hd_recording *recording)
{
    return recording->step ? recording->step : recording->job->steps->len == 0;
}
