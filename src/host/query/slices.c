#include "host/query/slices.h"

#include "core/base/attributes.h"

hd_slicing hd_slicing_of(const hd_job *job, const hd_filter *filter, guint most)
{
    static const uint64_t steps[] = {1, 2, 5};
    uint64_t end_ns = filter->to_ns ? filter->to_ns : job->wall_ns;
    uint64_t span_ns = end_ns > filter->from_ns ? end_ns - filter->from_ns : 1;
    for (uint64_t power = HD_MILLISECOND;; power *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
            uint64_t count = (span_ns - 1) / (steps[i] * power) + 1;
            if (count <= most)
                return (hd_slicing){filter->from_ns, filter->to_ns, steps[i] * power, (guint)count};
        }
    }
}

/* Rows of binned time: a number for each slice, and then that of the whole run. */
typedef struct {
    guint width;
    hd_id_map *positions; /* from 1 */
    GArray *numbers;
} time_rows;

static time_rows rows_for(const hd_slicing *slicing)
{
    return (time_rows){slicing->count + 1, hd_id_map_new(),
                       g_array_new(FALSE, TRUE, sizeof(double))};
}

static void clear_rows(time_rows *rows)
{
    hd_id_map_free(rows->positions);
    g_array_unref(rows->numbers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(time_rows, clear_rows)

static double *find_row(const time_rows *rows, guint key)
{
    guint position = hd_id_map_find(rows->positions, key, 0);
    return position ? &g_array_index(rows->numbers, double, (size_t)(position - 1) * rows->width)
                    : NULL;
}

/* The result is valid until the next row is added. */
static double *add_row(time_rows *rows, guint key)
{
    guint position = hd_id_map_add(rows->positions, key, 0, rows->numbers->len / rows->width + 1);
    g_array_set_size(rows->numbers, MAX(rows->numbers->len, position * rows->width));
    return find_row(rows, key);
}

static void add_bin(const hd_slicing *slicing, const hd_thread_profile *thread, guint index,
                    time_rows *times, time_rows *cpus)
{
    const hd_bin_record *bin = &g_array_index(thread->bins, hd_bin_record, index);
    double whole_ns = hd_bin_time_ns(thread, index, 0, UINT64_MAX);
    if (whole_ns <= 0)
        return;
    double *time = add_row(times, bin->total), *cpu = add_row(cpus, bin->total);
    time[slicing->count] += whole_ns;
    uint64_t start_ns = thread->origin_ns + thread->bin_ns * index;
    uint64_t first = (MAX(start_ns, slicing->from_ns) - slicing->from_ns) / slicing->slice_ns;
    for (uint64_t slice = MIN(first, slicing->count - 1); slice < slicing->count; slice++) {
        uint64_t from_ns = slicing->from_ns + slice * slicing->slice_ns;
        if (from_ns >= start_ns + thread->bin_ns)
            break;
        uint64_t to_ns = slice + 1 < slicing->count ? from_ns + slicing->slice_ns
                         : slicing->to_ns           ? slicing->to_ns
                                                    : UINT64_MAX;
        double inside_ns = hd_bin_time_ns(thread, index, from_ns, to_ns);
        time[slice] += inside_ns;
        cpu[slice] += inside_ns * bin->on_cpu / HD_BIN_FULL;
    }
}

static bool is_shared_out(const hd_cost *cost, hd_metric_id metric)
{
    return metric >= HD_METRIC_IDLE && metric != HD_METRIC_SAMPLES && hd_cost_values(cost)[metric];
}

static bool needs_caller(const hd_costs *costs, guint index, const time_rows *times)
{
    bool has_any = false;
    for (hd_metric_id metric = 0; metric < costs->width; metric++)
        has_any |= is_shared_out(hd_cost_at(costs, index), metric);
    return has_any && !find_row(times, index);
}

/* A cost that no bin drew is placed by its nearest caller that has bins. This returns those
 * callers, by cost, and sums the binned time at and below each. */
static hd_id *find_callers(const hd_paths *paths, const hd_costs *costs, const time_rows *times,
                           time_rows *callers)
{
    g_autoptr(hd_id_map) binned = hd_id_map_new();
    for (guint i = 0; i < costs->len; i++) {
        for (hd_id path = find_row(times, i) ? hd_cost_at(costs, i)->path : 0;
             path && !hd_id_map_find(binned, path, 0); path = hd_paths_path(paths, path)->parent)
            hd_id_map_add(binned, path, 0, 1);
    }
    hd_id *caller_of = g_new0(hd_id, costs->len + 1);
    for (guint i = 0; i < costs->len; i++) {
        if (!needs_caller(costs, i, times))
            continue;
        hd_id path = hd_cost_at(costs, i)->path;
        while (path && !hd_id_map_find(binned, path, 0))
            path = hd_paths_path(paths, path)->parent;
        add_row(callers, caller_of[i] = path);
    }
    for (guint i = 0; i < costs->len && callers->numbers->len; i++) {
        const double *time = find_row(times, i);
        for (hd_id path = hd_cost_at(costs, i)->path; time;
             path = hd_paths_path(paths, path)->parent) {
            double *sum = find_row(callers, path);
            for (guint slice = 0; sum && slice < times->width; slice++)
                sum[slice] += time[slice];
            if (!path)
                break;
        }
    }
    return caller_of;
}

void hd_slice_thread(const hd_paths *paths, const hd_slicing *slicing,
                     const hd_thread_profile *thread, hd_slices_visitor *visit, void *context)
{
    g_auto(time_rows) times = rows_for(slicing);
    g_auto(time_rows) cpus = rows_for(slicing);
    g_auto(time_rows) callers = rows_for(slicing);
    for (guint i = 0; i < thread->bins->len; i++)
        add_bin(slicing, thread, i, &times, &cpus);
    const hd_costs *costs = thread->costs;
    g_autofree hd_id *caller_of = find_callers(paths, costs, &times, &callers);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        const double *time = find_row(&times, i);
        if (time) {
            visit(cost, HD_METRIC_TIME, time, 1, context);
            visit(cost, HD_METRIC_CPU, find_row(&cpus, i), 1, context);
        }
        const double *guide = time ? time : find_row(&callers, caller_of[i]);
        for (hd_metric_id metric = 0; guide && metric < costs->width; metric++) {
            if (is_shared_out(cost, metric) && guide[slicing->count] > 0)
                visit(cost, metric, guide,
                      (double)hd_cost_values(cost)[metric] / guide[slicing->count], context);
        }
    }
}
