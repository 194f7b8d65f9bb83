#include "host/query/selection.h"

#include "host/model/id_map.h"
#include "host/store/sums.h"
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
static GArray *sum_by_caller(const hd_paths *paths, const hd_costs *costs, const binned_time *times,
                             hd_id_map *positions)
{
    GArray *sums = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(binned_time)), 1);
    for (guint i = 0; i < costs->len; i++) {
        if (times[i].whole_ns <= 0)
            continue;
        for (hd_id path = hd_cost_at(costs, i)->path;; path = hd_paths_path(paths, path)->parent) {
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
static guint binned_caller(const hd_paths *paths, const hd_id_map *positions, hd_id path)
{
    while (path && !hd_id_map_find(positions, path, 0))
        path = hd_paths_path(paths, path)->parent;
    return hd_id_map_find(positions, path, 0);
}

static void cut_to_window(const hd_paths *paths, hd_thread_profile *thread, const hd_filter *filter)
{
    const hd_costs *costs = thread->costs;
    g_autofree binned_time *times = g_new0(binned_time, costs->len + 1);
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
    g_autoptr(hd_id_map) positions = hd_id_map_new();
    g_autoptr(GArray) by_caller = NULL;
    for (guint i = 0; i < costs->len; i++) {
        hd_cost *cost = hd_cost_at(costs, i);
        cost->time_ns = (uint64_t)llround(times[i].inside_ns);
        cost->cpu_ns = (uint64_t)llround(times[i].cpu_ns);
        /* The bins hold no other metric, so each is shared out as the time is. */
        uint64_t *values = hd_cost_values(cost);
        for (hd_metric_id metric = HD_METRIC_IDLE; metric < costs->width; metric++) {
            if (!values[metric])
                continue;
            const binned_time *time = times[i].whole_ns > 0 ? &times[i] : &all;
            if (time == &all && metric != HD_METRIC_SAMPLES) {
                by_caller = by_caller ? by_caller : sum_by_caller(paths, costs, times, positions);
                time = &g_array_index(by_caller, binned_time,
                                      binned_caller(paths, positions, cost->path));
            }
            values[metric] = part_of(values[metric], time);
        }
    }
}

bool hd_visit_processes(hd_recording *recording, const hd_filter *filter, hd_process_visitor *visit,
                        void *context, GError **error)
{
    const GArray *processes = recording->job->processes;
    hd_metric_kind kind = hd_metric_at(recording->job->metrics, filter->metric)->kind;
    bool ok = true;
    hd_progress_begin("reading processes", processes->len);
    for (guint i = 0; ok && i < processes->len; i++, hd_progress_advance(1)) {
        const hd_process *process = &g_array_index(processes, hd_process, i);
        if (!hd_filter_has_rank(filter, process->rank))
            continue;
        g_autoptr(GArray) threads = hd_recording_threads(recording, i, kind, error);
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

static void add_process(G_GNUC_UNUSED const hd_process *process, const GArray *threads, void *sums)
{
    for (guint t = 0; t < threads->len; t++)
        hd_costs_add_all(sums, g_array_index(threads, hd_thread_profile, t).costs);
}

hd_costs *hd_select_costs(hd_recording *recording, const hd_filter *filter, GError **error)
{
    const hd_metrics *metrics = recording->job->metrics;
    hd_metric_kind kind = hd_metric_at(metrics, filter->metric)->kind;
    if (!filter->ranks && !hd_filter_has_window(filter) &&
        (kind == HD_METRIC_EXACT || !recording->step))
        return hd_sums_read(recording, kind, error);
    g_autoptr(hd_costs) sums = hd_costs_new(hd_metrics_width(metrics, kind));
    return hd_visit_processes(recording, filter, add_process, sums, error) ? g_steal_pointer(&sums)
                                                                           : NULL;
}

hd_costs *hd_select_exact_costs(hd_recording *recording, hd_rank_set *ranks, GError **error)
{
    guint width = hd_metrics_width(recording->job->metrics, HD_METRIC_EXACT);
    return width == HD_BASIC_METRICS
               ? hd_costs_new(width)
               : hd_select_costs(recording, &(hd_filter){.ranks = ranks, .metric = width - 1},
                                 error);
}
