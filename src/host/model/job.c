#include "host/model/job.h"

static void clear_step(gpointer element)
{
    hd_job_step *step = element;
    g_strfreev(step->command);
    g_ptr_array_unref(step->findings);
    g_ptr_array_unref(step->notices);
}

static GArray *new_steps(void)
{
    GArray *steps = g_array_new(FALSE, TRUE, sizeof(hd_job_step));
    g_array_set_clear_func(steps, clear_step);
    return steps;
}

hd_job *hd_job_new_with_paths(hd_paths *paths)
{
    hd_job *job = g_new(hd_job, 1);
    *job = (hd_job){.command = g_new0(char *, 1),
                    .exit_status = HD_EXIT_UNKNOWN,
                    .ranks = 1,
                    .paths = paths,
                    .processes = g_array_new(FALSE, TRUE, sizeof(hd_process)),
                    .metrics = hd_metrics_new(),
                    .costs = hd_costs_new(HD_BASIC_METRICS),
                    .findings = hd_findings_new(),
                    .notices = g_ptr_array_new_with_free_func(g_free),
                    .texts = g_string_chunk_new(1024),
                    .steps = new_steps()};
    return job;
}

hd_job *hd_job_new(void)
{
    hd_job *job = hd_job_new_with_paths(hd_paths_new());
    job->owns_paths = true;
    return job;
}

void hd_job_free(hd_job *job)
{
    g_strfreev(job->command);
    if (job->owns_paths)
        hd_paths_free(job->paths);
    g_array_unref(job->steps);
    g_array_unref(job->processes);
    g_array_unref(job->metrics);
    hd_costs_unref(job->costs);
    g_ptr_array_unref(job->findings);
    g_ptr_array_unref(job->notices);
    g_string_chunk_free(job->texts);
    g_free(job);
}

void hd_job_notice(hd_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *notice = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(job->notices, notice, g_str_equal, NULL))
        g_ptr_array_add(job->notices, g_steal_pointer(&notice));
}

static void clear_thread(gpointer element)
{
    hd_thread_profile *thread = element;
    hd_costs_unref(thread->costs);
    g_array_unref(thread->bins);
}

GArray *hd_thread_profiles_new(void)
{
    GArray *threads = g_array_new(FALSE, TRUE, sizeof(hd_thread_profile));
    g_array_set_clear_func(threads, clear_thread);
    return threads;
}

hd_thread_profile *hd_thread_profiles_add(GArray *threads, guint width)
{
    hd_thread_profile thread = {.costs = hd_costs_new(width),
                                .bins = g_array_new(FALSE, TRUE, sizeof(hd_bin_record))};
    g_array_append_val(threads, thread);
    return &g_array_index(threads, hd_thread_profile, threads->len - 1);
}
