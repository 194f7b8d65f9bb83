#include "host/query/function_timeline.h"

#include "core/base/classifier.h"
#include "host/query/timeline.h"
#include "host/query/totals.h"

typedef struct {
    hd_function_timeline *timeline;
    const hd_filter *filter;
    const guint *row_of_path;
} drawing;

/* For each path, the one whose function stands for it. */
static hd_id *owners_of(const hd_paths *paths)
{
    hd_id *owner = g_new0(hd_id, paths->paths->len);
    for (hd_id id = 1; id < paths->paths->len; id++) {
        hd_id above = owner[hd_paths_path(paths, id)->parent];
        bool is_own = hd_path_function(paths, id)->kind == HD_FRAME_MPI ||
                      hd_is_users_file(hd_paths_file(paths, hd_path_site(paths, id)->file));
        owner[id] = is_own ? id : above;
    }
    for (hd_id id = 1; id < paths->paths->len; id++)
        owner[id] = owner[id] ? owner[id] : id;
    return owner;
}

guint *hd_function_rows(const hd_paths *paths, const hd_costs *costs, const hd_filter *filter,
                        guint most_rows, GArray *sites)
{
    g_autofree hd_id *owner = owners_of(paths);
    g_autoptr(hd_costs) moved = hd_costs_copy(costs);
    for (guint i = 0; i < moved->len; i++) {
        hd_cost *cost = hd_cost_at(moved, i);
        cost->path = cost->physical = owner[hd_cost_path(cost, filter)];
    }
    g_autoptr(hd_call_tree) tree = hd_call_tree_new(paths, moved, filter, HD_TREE_BY_FUNCTION);
    g_autoptr(GArray) totals = hd_totals(tree);
    g_autofree guint *place_of_key = g_new0(guint, tree->key_count + 1); /* from 1 */
    for (guint i = 0; i < MIN(totals->len, most_rows); i++) {
        const hd_total *total = &g_array_index(totals, hd_total, i);
        if (total->self)
            place_of_key[total->key] = g_array_append_val(sites, total->site)->len;
    }
    guint *rows = g_new(guint, paths->paths->len);
    for (hd_id id = 0; id < paths->paths->len; id++) {
        guint place = place_of_key[hd_call_tree_node(tree, tree->node_of_path[owner[id]])->key];
        rows[id] = place ? place - 1 : sites->len;
    }
    return rows;
}

void hd_function_timeline_add(hd_function_timeline *timeline, const guint *row_of_path,
                              const hd_filter *filter, const hd_thread_profile *thread)
{
    hd_bin_layout layout =
        hd_bin_layout_of(thread, timeline->from_ns, timeline->to_ns, timeline->columns);
    double filled_ns = layout.column_ns / HD_BIN_FULL, start, end;
    for (guint i = 0; i < thread->bins->len; i++) {
        hd_bin_record bin = g_array_index(thread->bins, hd_bin_record, i);
        if (!bin.filled || !hd_bin_span(&layout, i, &start, &end))
            continue;
        guint row = row_of_path[hd_cost_path(hd_cost_at(thread->costs, bin.total), filter)];
        for (guint column = (guint)start; column < end; column++)
            timeline->ns[(size_t)row * timeline->columns + column] +=
                (MIN(end, column + 1) - MAX(start, column)) * filled_ns * bin.filled;
    }
}

static void add_process(G_GNUC_UNUSED const hd_process *process, const GArray *threads,
                        void *context)
{
    const drawing *work = context;
    for (guint i = 0; i < threads->len; i++)
        hd_function_timeline_add(work->timeline, work->row_of_path, work->filter,
                                 &g_array_index(threads, hd_thread_profile, i));
}

hd_function_timeline *hd_function_timeline_read(hd_recording *recording, const hd_filter *filter,
                                                guint most_rows, guint columns, GError **error)
{
    hd_filter by_time = hd_filter_by_time(filter);
    g_autoptr(hd_costs) costs = hd_select_costs(recording, &by_time, error);
    if (!costs)
        return NULL;
    g_autoptr(hd_function_timeline) timeline = g_new(hd_function_timeline, 1);
    *timeline =
        (hd_function_timeline){g_array_new(FALSE, FALSE, sizeof(hd_id)), columns, filter->from_ns,
                               filter->to_ns ? filter->to_ns : recording->job->wall_ns,
                               g_new0(double, (size_t)(most_rows + 1) * columns)};
    g_autofree guint *rows =
        hd_function_rows(recording->job->paths, costs, &by_time, most_rows, timeline->sites);
    if (timeline->to_ns > timeline->from_ns &&
        !hd_visit_processes(recording, &by_time, add_process, &(drawing){timeline, filter, rows},
                            error))
        return NULL;
    return g_steal_pointer(&timeline);
}

void hd_function_timeline_free(hd_function_timeline *timeline)
{
    g_array_unref(timeline->sites);
    g_free(timeline->ns);
    g_free(timeline);
}

double hd_function_timeline_share(const hd_function_timeline *timeline, guint row, guint column)
{
    double whole_ns = 0;
    for (size_t each = 0; each <= timeline->sites->len; each++)
        whole_ns += timeline->ns[each * timeline->columns + column];
    return whole_ns > 0 ? timeline->ns[(size_t)row * timeline->columns + column] / whole_ns : 0;
}
