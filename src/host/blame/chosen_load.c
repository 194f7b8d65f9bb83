#include "host/blame/chosen_load.h"

#include "host/store/loads.h"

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

static bool add_stored(hd_recording *recording, const hd_filter *filter, hd_rank_loads *sum,
                       GError **error)
{
    g_autoptr(GArray) loads = hd_loads_read(recording, error);
    for (guint i = 0; loads && i < loads->len; i++) {
        int32_t rank = g_array_index(recording->job->processes, hd_process, i).rank;
        if (hd_filter_has_rank(filter, rank))
            hd_rank_loads_add(sum, rank, &g_array_index(loads, hd_load, i));
    }
    return loads != NULL;
}

bool hd_chosen_load(hd_recording *recording, const hd_filter *filter, hd_load *load, GError **error)
{
    *load = (hd_load){0};
    if (recording->job->steps->len)
        return true;
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(recording->job->paths);
    summing sum = {.roles = roles};
    if (hd_filter_has_window(filter)
            ? !hd_visit_processes(recording, filter, add_period, &sum, error)
            : !add_stored(recording, filter, &sum.loads, error))
        return false;
    *load = hd_rank_loads_sum(&sum.loads);
    return true;
}
