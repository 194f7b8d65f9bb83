#include "host/blame/efficiency.h"

#include "host/blame/unknown_pools.h"

/* A thread with less than this part of the busiest one's activity is no worker. */
#define LEAST_ACTIVITY 0.05
/* If the busiest ran for less than this part of the process's time, all only started and slept. */
#define LEAST_BUSINESS 0.01
/* Sampling blurs where a foreman's time ends and its workers' begins. */
#define OVERLAP_SLACK 1.03

typedef struct {
    uint64_t total_ns, edge_ns, unseen_ns, join_ns, lock_wait_ns;
    uint64_t active_ns; /* running, or held up by a lock */
    uint64_t useful_ns, own_ns, runnable_ns, preempted_ns;
    bool pooled;
    hd_thread_part part;
} thread_time;

/* Sleeps so short that no sample caught them. They could be waits of any kind. */
static bool is_unseen_sleep(hd_path_roles *roles, const hd_cost *cost)
{
    return cost->state == HD_STATE_BLOCKED && hd_path_is(roles, cost->path, HD_ROLE_UNSAMPLED);
}

bool hd_cost_is_useful(hd_path_roles *roles, const hd_cost *cost)
{
    if (cost->state == HD_STATE_MPI)
        return !hd_is_communication(roles, cost->path, cost->state);
    return (cost->state == HD_STATE_WORK || cost->state == HD_STATE_BLOCKED) &&
           !hd_path_is(roles, cost->physical, HD_ROLE_JOIN) && !is_unseen_sleep(roles, cost);
}

bool hd_cost_is_overhead(const hd_paths *paths, const hd_cost *cost)
{
    return cost->state == HD_STATE_OVERHEAD &&
           hd_path_function(paths, cost->path)->marker != HD_MARKER_OWN;
}

static void add_cost(hd_path_roles *roles, thread_time *time, const hd_cost *cost)
{
    time->total_ns += cost->time_ns;
    if (hd_path_is(roles, cost->path, HD_ROLE_MPI_EDGE)) {
        time->edge_ns += cost->time_ns;
        return;
    }
    time->unseen_ns += is_unseen_sleep(roles, cost) ? cost->time_ns : 0;
    bool runnable = cost->state != HD_STATE_IDLE && cost->state != HD_STATE_BLOCKED;
    uint64_t preempted_ns = runnable ? cost->time_ns - MIN(cost->cpu_ns, cost->time_ns) : 0;
    time->runnable_ns += runnable ? cost->time_ns : 0;
    time->preempted_ns += preempted_ns;
    time->pooled |= hd_path_is(roles, cost->path, HD_ROLE_POOL_IDLE) &&
                    hd_path_is(roles, cost->physical, HD_ROLE_IN_RUNTIME);
    bool waits_for_lock = hd_path_is(roles, cost->path, HD_ROLE_LOCK_WAIT);
    time->lock_wait_ns += waits_for_lock ? cost->time_ns : 0;
    if (runnable || waits_for_lock)
        time->active_ns += cost->time_ns;
    if (hd_path_is(roles, cost->physical, HD_ROLE_JOIN))
        time->join_ns += cost->time_ns;
    if (hd_cost_is_useful(roles, cost)) {
        time->useful_ns += cost->time_ns;
        time->own_ns += cost->time_ns - preempted_ns;
    }
}

static void choose_workers(thread_time *times, guint count, uint64_t runtime_ns)
{
    uint64_t most_active_ns = 0;
    for (guint i = 0; i < count; i++)
        most_active_ns = MAX(most_active_ns, times[i].active_ns);
    bool any_busy = (double)most_active_ns > LEAST_BUSINESS * (double)runtime_ns;
    for (guint i = 0; i < count; i++) {
        bool active =
            any_busy && (double)times[i].active_ns >= LEAST_ACTIVITY * (double)most_active_ns;
        if (active || times[i].pooled || (i == 0 && !any_busy && times[i].total_ns))
            times[i].part = HD_PART_WORKER;
    }
}

/* The first thread is a foreman if all that the busiest other one did fits into its joins.
 * One that kept the other from a lock until its own work was done is no foreman. */
static void fold_foreman(thread_time *times, guint count)
{
    thread_time *first = &times[0], *busiest = NULL;
    for (guint i = 1; i < count; i++) {
        if (times[i].part == HD_PART_WORKER &&
            (!busiest || times[i].useful_ns > busiest->useful_ns))
            busiest = &times[i];
    }
    if (!busiest || !first->join_ns ||
        (double)(busiest->useful_ns + busiest->lock_wait_ns) >
            OVERLAP_SLACK * (double)first->join_ns)
        return;
    first->part = HD_PART_FOREMAN;
    busiest->useful_ns += first->useful_ns;
    busiest->own_ns += first->own_ns;
}

hd_load hd_load_of(hd_path_roles *roles, const GArray *threads, hd_thread_part *parts)
{
    g_autofree thread_time *times = g_new0(thread_time, threads->len + 1);
    uint64_t longest_ns = 0, edge_ns = 0;
    for (guint t = 0; t < threads->len; t++) {
        const hd_thread_profile *thread = &g_array_index(threads, hd_thread_profile, t);
        for (guint i = 0; !(thread->flags & HD_THREAD_MPI_HELPER) && i < thread->costs->len; i++)
            add_cost(roles, &times[t], hd_cost_at(thread->costs, i));
        longest_ns = MAX(longest_ns, times[t].total_ns);
        /* MPI libraries spin, except while they start and end. */
        if (times[t].edge_ns)
            edge_ns = MAX(edge_ns, times[t].edge_ns + times[t].unseen_ns);
    }
    choose_workers(times, threads->len, longest_ns - edge_ns);
    fold_foreman(times, threads->len);

    hd_load load = {.runtime_ns = longest_ns - edge_ns};
    g_autoptr(GPtrArray) workers = g_ptr_array_new();
    for (guint t = 0; t < threads->len; t++) {
        const thread_time *time = &times[t];
        if (parts)
            parts[t] = time->part;
        if (time->part != HD_PART_WORKER)
            continue;
        g_ptr_array_add(workers, &g_array_index(threads, hd_thread_profile, t));
        hd_load_add(&load,
                    &(hd_load){1, time->useful_ns, time->useful_ns, time->useful_ns, time->own_ns,
                               time->own_ns, time->runnable_ns, time->preempted_ns, 0, 0});
    }
    if (load.workers > 1)
        load.unknown_workers = hd_count_unknown_workers(roles, workers);
    return load;
}

void hd_load_add(hd_load *sum, const hd_load *load)
{
    sum->workers += load->workers;
    sum->runtime_ns = MAX(sum->runtime_ns, load->runtime_ns);
    sum->useful_ns += load->useful_ns;
    sum->own_ns += load->own_ns;
    sum->runnable_ns += load->runnable_ns;
    sum->preempted_ns += load->preempted_ns;
    sum->unknown_workers += load->unknown_workers;
    sum->transfer_ns += load->transfer_ns;
    sum->most_useful_ns = MAX(sum->most_useful_ns, load->most_useful_ns);
    sum->busiest_own_ns = MAX(sum->busiest_own_ns, load->busiest_own_ns);
}

bool hd_rank_loads_add(hd_rank_loads *loads, int32_t rank, const hd_load *load)
{
    if (rank != loads->rank)
        *loads = (hd_rank_loads){.done = hd_rank_loads_sum(loads), .rank = rank};
    /* Not the longest: that is often a wrapper, asleep until its child ends. */
    if (loads->main.workers && load->runnable_ns <= loads->main.runnable_ns)
        return false;
    loads->main = *load;
    return true;
}

hd_load hd_rank_loads_sum(const hd_rank_loads *loads)
{
    hd_load sum = loads->done;
    hd_load_add(&sum, &loads->main);
    return sum;
}

bool hd_efficiency_of(const hd_load *load, hd_efficiency *efficiency)
{
    if (load->workers < 2 || !load->runtime_ns)
        return false;
    double workers = (double)load->workers, most_ns = (double)load->busiest_own_ns;
    double parallel =
        (double)load->useful_ns / workers / (double)MAX(load->runtime_ns, load->most_useful_ns);
    /* A worker that waits for a processor takes longer, but has no more work than the others. */
    double balance = most_ns > 0 ? CLAMP((double)load->own_ns / workers / most_ns, parallel, 1) : 1;
    double communication = balance > 0 ? parallel / balance : 0;
    double ideal = 1 - (double)load->transfer_ns / workers / (double)load->runtime_ns;
    double transfer = CLAMP(ideal, communication, 1);
    *efficiency = (hd_efficiency){
        .parallel = balance * communication,
        .load_balance = balance,
        .communication = communication,
        .preempted = MIN((double)load->preempted_ns / (double)MAX(load->runnable_ns, 1), 1),
        .is_split = load->transfer_ns > 0,
        .serialisation = transfer > 0 ? communication / transfer : 1,
        .transfer = transfer};
    return true;
}
