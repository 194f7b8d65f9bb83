#include "host/account/accounting.h"

#include "core/base/classifier.h"
#include "core/metrics/list.h"

#include <string.h>

hd_accountant hd_accountant_for(const hd_job *job)
{
    return (hd_accountant){.roles = hd_path_roles_new(job->paths),
                           .sleeps_in = g_byte_array_new(),
                           .knows_io = hd_time_use_is_measured(job, HD_TIME_IO),
                           .kernel = hd_metrics_find(job->metrics, hd_metric_kernel.name)};
}

void hd_accountant_clear(hd_accountant *accountant)
{
    g_clear_pointer(&accountant->roles, hd_path_roles_free);
    g_clear_pointer(&accountant->sleeps_in, g_byte_array_unref);
}

/* MPI spins in its own code or yields, and sleeps in the C library or while it starts and ends. */
static bool is_sleep_in_mpi(const hd_accountant *accountant, const hd_cost *cost)
{
    const hd_paths *paths = accountant->roles->paths;
    hd_id last = hd_path_site(paths, cost->physical)->function;
    while (accountant->sleeps_in->len <= last) {
        const hd_function *function = hd_paths_function(paths, accountant->sleeps_in->len);
        guint8 sleeps = function->module && hd_classify_module(function->module) == HD_CLASS_LIBC &&
                        !strstr(function->name, "yield");
        g_byte_array_append(accountant->sleeps_in, &sleeps, 1);
    }
    return accountant->sleeps_in->data[last] ||
           hd_path_is(accountant->roles, cost->path, HD_ROLE_MPI_EDGE);
}

/* The use of a cost's time on a processor, and of its time off one. */
typedef struct {
    hd_time_use on, off;
} uses;

static uses uses_by_state(const hd_accountant *accountant, const hd_cost *cost)
{
    switch (cost->state) {
    case HD_STATE_OVERHEAD:
        return (uses){HD_TIME_RUNTIME, HD_TIME_NO_PROCESSOR};
    case HD_STATE_IDLE:
        return (uses){HD_TIME_WAITING, HD_TIME_WAITING};
    case HD_STATE_MPI:
        return (uses){HD_TIME_MPI,
                      is_sleep_in_mpi(accountant, cost) ? HD_TIME_MPI : HD_TIME_NO_PROCESSOR};
    case HD_STATE_BLOCKED:
        return (uses){HD_TIME_COMPUTING, hd_path_is(accountant->roles, cost->physical, HD_ROLE_JOIN)
                                             ? HD_TIME_WAITING
                                             : HD_TIME_ASLEEP};
    default:
        return (uses){HD_TIME_COMPUTING, HD_TIME_NO_PROCESSOR};
    }
}

/* A recording of format 1 has MPI's calls on files but no others, so they stay MPI there. */
static uses uses_of(const hd_accountant *accountant, const hd_cost *cost)
{
    uses use = uses_by_state(accountant, cost);
    if (!accountant->knows_io || cost->state == HD_STATE_IDLE || cost->state == HD_STATE_OVERHEAD ||
        !hd_path_is(accountant->roles, cost->path, HD_ROLE_IO))
        return use;
    return (uses){HD_TIME_IO, use.off == HD_TIME_NO_PROCESSOR ? use.off : HD_TIME_IO};
}

static uint64_t value_of(const hd_costs *costs, const hd_cost *cost, hd_metric_id metric)
{
    return metric < costs->width ? hd_cost_values(cost)[metric] : 0;
}

hd_time_account hd_account_of_cost(const hd_accountant *accountant, const hd_costs *costs,
                                   guint index)
{
    const hd_cost *cost = hd_cost_at(costs, index);
    hd_time_account account = {0};
    if (!cost->time_ns)
        return account;
    uses use = uses_of(accountant, cost);
    uint64_t on_ns = MIN(cost->cpu_ns, cost->time_ns);
    if (use.on == HD_TIME_COMPUTING)
        account.ns[HD_TIME_KERNEL] = MIN(value_of(costs, cost, accountant->kernel), on_ns);
    account.ns[use.on] += on_ns - account.ns[HD_TIME_KERNEL];
    account.ns[use.off] += cost->time_ns - on_ns;
    return account;
}

hd_time_account hd_account_of_costs(const hd_accountant *accountant, const hd_costs *costs)
{
    hd_time_account sum = {0};
    for (guint i = 0; i < costs->len; i++) {
        hd_time_account one = hd_account_of_cost(accountant, costs, i);
        hd_time_account_add(&sum, &one);
    }
    return sum;
}

hd_time_account hd_stored_account(const hd_job *job, const hd_filter *filter)
{
    hd_time_account sum = {0};
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        if (hd_filter_has_rank(filter, process->rank))
            hd_time_account_add(&sum, &process->account);
    }
    return sum;
}

bool hd_chosen_account(hd_recording *recording, const hd_filter *filter, hd_time_account *account,
                       GError **error)
{
    const hd_job *job = recording->job;
    *account = hd_stored_account(job, filter);
    if (!hd_filter_has_window(filter) && hd_time_account_total(account))
        return true;
    hd_filter by_time = hd_filter_by_time(filter);
    g_autoptr(hd_costs) costs = hd_select_costs(recording, &by_time, error);
    g_auto(hd_accountant) accountant = hd_accountant_for(job);
    if (costs)
        *account = hd_account_of_costs(&accountant, costs);
    return costs != NULL;
}

bool hd_time_use_is_measured(const hd_job *job, hd_time_use use)
{
    if (use != HD_TIME_KERNEL && use != HD_TIME_IO)
        return true;
    const hd_metric *metric = use == HD_TIME_IO ? &hd_metric_io : &hd_metric_kernel;
    return hd_metrics_find(job->metrics, metric->name) != HD_NO_METRIC;
}
