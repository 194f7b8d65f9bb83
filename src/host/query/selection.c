#include "host/query/selection.h"

#include "host/model/id_map.h"
#include "host/store/amounts.h"
#include "host/util/progress.h"

#include <math.h>

hd_filter hd_filter_by_time(const hd_filter *filter)
{
    hd_filter by_time = *filter;
    by_time.metric = HD_METRIC_TIME;
    return by_time;
}

bool hd_filter_has_window(const hd_filter *filter)
{
    return filter->from_ns || filter->to_ns;
}

bool hd_filter_has_rank(const hd_filter *filter, int32_t rank)
{
    return rank != HD_NO_RANK && (!filter->ranks || hd_rank_set_contains(filter->ranks, rank));
}

hd_id hd_cost_path(const hd_cost *cost, const hd_filter *filter)
{
    return filter->physical ? cost->physical : cost->path;
}

uint64_t hd_cost_value(const hd_cost *cost, const hd_filter *filter)
{
    if (hd_metric_is_quantity(filter->metric))
        return cost->time_ns;
    return (uint64_t[]){cost->time_ns, cost->cpu_ns, cost->idle_ns}[filter->metric];
}

double hd_bin_time_ns(const hd_thread_profile *thread, guint bin, uint64_t from_ns, uint64_t to_ns)
{
    double start = (double)thread->origin_ns + (double)thread->bin_ns * bin;
    double overlap =
        MIN(start + (double)thread->bin_ns, (double)to_ns) - MAX(start, (double)from_ns);
    return MAX(overlap, 0) * g_array_index(thread->bins, hd_bin_record, bin).filled / HD_BIN_FULL;
}

typedef struct {
    double whole_ns, inside_ns, cpu_ns;
} binned_time;

static uint64_t part_of(uint64_t amount, const binned_time *time)
{
    return time->whole_ns > 0 ? (uint64_t)llround((double)amount * time->inside_ns / time->whole_ns)
                              : 0;
}

/* The binned time at and below each path that has any, and first that of the whole thread. */
static GArray *sum_by_caller(const hd_paths *paths, const GArray *costs, const binned_time *times,
                             hd_id_map *positions)
{
    GArray *sums = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(binned_time)), 1);
    for (guint i = 0; i < costs->len; i++) {
        if (times[i].whole_ns <= 0)
            continue;
        for (hd_id path = g_array_index(costs, hd_cost, i).path;;
             path = hd_paths_path(paths, path)->parent) {
            guint position = path ? hd_id_map_add(positions, path, 0, sums->len) : 0;
            g_array_set_size(sums, MAX(sums->len, position + 1));
            g_array_index(sums, binned_time, position).whole_ns += times[i].whole_ns;
            g_array_index(sums, binned_time, position).inside_ns += times[i].inside_ns;
            if (!path)
                break;
        }
    }
    return sums;
}

/* A cost that no bin drew arose while its callers ran, so the nearest one with bins places it. */
static void cut_unbinned(const hd_paths *paths, GArray *costs, const binned_time *times)
{
    g_autoptr(hd_id_map) positions = hd_id_map_new();
    g_autoptr(GArray) sums = NULL;
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = &g_array_index(costs, hd_cost, i);
        if (times[i].whole_ns > 0 || !cost->idle_ns)
            continue;
        if (!sums)
            sums = sum_by_caller(paths, costs, times, positions);
        hd_id path = cost->path;
        while (path && !hd_id_map_find(positions, path, 0))
            path = hd_paths_path(paths, path)->parent;
        cost->idle_ns = part_of(
            cost->idle_ns, &g_array_index(sums, binned_time, hd_id_map_find(positions, path, 0)));
    }
}

static void cut_to_window(const hd_paths *paths, hd_thread_profile *thread, const hd_filter *filter)
{
    g_autofree binned_time *times = g_new0(binned_time, thread->costs->len + 1);
    binned_time all = {0};
    for (guint i = 0; i < thread->bins->len; i++) {
        const hd_bin_record *bin = &g_array_index(thread->bins, hd_bin_record, i);
        if (!bin->filled)
            continue;
        double whole = hd_bin_time_ns(thread, i, 0, UINT64_MAX);
        double inside =
            hd_bin_time_ns(thread, i, filter->from_ns, filter->to_ns ? filter->to_ns : UINT64_MAX);
        times[bin->total].whole_ns += whole;
        times[bin->total].inside_ns += inside;
        times[bin->total].cpu_ns += inside * bin->on_cpu / HD_BIN_FULL;
        all.whole_ns += whole;
        all.inside_ns += inside;
    }
    for (guint i = 0; i < thread->costs->len; i++) {
        hd_cost *cost = &g_array_index(thread->costs, hd_cost, i);
        bool is_binned = times[i].whole_ns > 0;
        cost->time_ns = (uint64_t)llround(times[i].inside_ns);
        cost->cpu_ns = (uint64_t)llround(times[i].cpu_ns);
        cost->idle_ns = is_binned ? part_of(cost->idle_ns, &times[i]) : cost->idle_ns;
        cost->samples = part_of(cost->samples, is_binned ? &times[i] : &all);
    }
    cut_unbinned(paths, thread->costs, times);
}

bool hd_visit_processes(hd_recording *recording, const hd_filter *filter, hd_process_visitor *visit,
                        void *context, GError **error)
{
    const GArray *processes = recording->job->processes;
    bool ok = true;
    hd_progress_begin("reading processes", processes->len);
    for (guint i = 0; ok && i < processes->len; i++, hd_progress_advance(1)) {
        const hd_process *process = &g_array_index(processes, hd_process, i);
        if (!hd_filter_has_rank(filter, process->rank))
            continue;
        g_autoptr(GArray) threads =
            hd_metric_is_quantity(filter->metric)
                ? hd_amounts_read_process(recording, filter->metric, i, error)
                : hd_recording_threads(recording, i, error);
        ok = threads != NULL;
        for (guint t = 0; ok && hd_filter_has_window(filter) && t < threads->len; t++)
            cut_to_window(recording->job->paths, &g_array_index(threads, hd_thread_profile, t),
                          filter);
        if (ok)
            visit(process, threads, context);
    }
    hd_progress_end();
    return ok;
}

typedef struct {
    GArray *costs;
    hd_id_map *positions; /* counted from 1 */
} cost_sum;

static void add_cost(cost_sum *sum, const hd_cost *cost)
{
    uint32_t position = hd_id_map_add(sum->positions, (uint64_t)cost->path << 32 | cost->physical,
                                      cost->state, sum->costs->len + 1);
    if (position > sum->costs->len) {
        g_array_append_vals(sum->costs, cost, 1);
        return;
    }
    hd_cost *total = &g_array_index(sum->costs, hd_cost, position - 1);
    total->time_ns += cost->time_ns;
    total->cpu_ns += cost->cpu_ns;
    total->idle_ns += cost->idle_ns;
    total->samples += cost->samples;
}

static void add_process(G_GNUC_UNUSED const hd_process *process, const GArray *threads, void *sum)
{
    for (guint t = 0; t < threads->len; t++) {
        const GArray *costs = g_array_index(threads, hd_thread_profile, t).costs;
        for (guint i = 0; i < costs->len; i++)
            add_cost(sum, &g_array_index(costs, hd_cost, i));
    }
}

GArray *hd_select_costs(hd_recording *recording, const hd_filter *filter, GError **error)
{
    bool is_unfiltered = !filter->ranks && !hd_filter_has_window(filter);
    if (is_unfiltered && hd_metric_is_quantity(filter->metric))
        return hd_amounts_read_sums(recording, filter->metric, error);
    if (is_unfiltered && !recording->step)
        return g_array_ref(recording->job->costs);
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(hd_cost));
    g_autoptr(hd_id_map) positions = hd_id_map_new();
    if (!hd_visit_processes(recording, filter, add_process, &(cost_sum){costs, positions}, error))
        return NULL;
    return g_steal_pointer(&costs);
}
