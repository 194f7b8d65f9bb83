#include "host/blame/chosen_load.h"

typedef struct {
    hd_path_roles *roles;
    hd_rank_loads loads;
} summing;

static void add_period(const hd_process *process, const GArray *threads, void *context)
{
    summing *sum = context;
    hd_load load = hd_load_of(sum->roles, threads, NULL);
    hd_rank_loads_add(&sum->loads, process->rank, &load);
}

bool hd_chosen_load(hd_recording *recording, const hd_filter *filter, hd_load *load, GError **error)
{
    *load = (hd_load){0};
    if (recording->job->steps->len)
        return true;
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(recording->job->paths);
    summing sum = {.roles = roles};
    bool is_period = hd_filter_has_window(filter);
    if (is_period && !hd_visit_processes(recording, filter, add_period, &sum, error))
        return false;
    for (guint i = 0; !is_period && i < recording->job->processes->len; i++) {
        const hd_process *process = &g_array_index(recording->job->processes, hd_process, i);
        if (hd_filter_has_rank(filter, process->rank))
            hd_rank_loads_add(&sum.loads, process->rank, &process->load);
    }
    *load = hd_rank_loads_sum(&sum.loads);
    return true;
}
