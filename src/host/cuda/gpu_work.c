#include "host/cuda/gpu_work.h"

#include "core/metrics/list.h"
#include "host/model/id_map.h"
#include "host/query/own_lines.h"

#include <stddef.h>

static const struct {
    const hd_metric *metric;
    size_t offset;
} columns[] = {{&hd_metric_gpu, offsetof(hd_gpu_row, time_ns)},
               {&hd_metric_gpu_wait, offsetof(hd_gpu_row, wait_ns)},
               {&hd_metric_gpu_idle, offsetof(hd_gpu_row, idle_ns)},
               {&hd_metric_launches, offsetof(hd_gpu_row, launches)},
               {&hd_metric_copies, offsetof(hd_gpu_row, copies)},
               {&hd_metric_copied, offsetof(hd_gpu_row, bytes)}};

typedef struct {
    const hd_paths *paths;
    hd_id *own_site;  /* by path: its innermost site in a file of the user's, or 0 */
    hd_id_map *index; /* function and site, to a place in `work` or `idleness` plus one */
    hd_gpu_work *result;
} gathering;

static hd_id *find_own_sites(const hd_paths *paths)
{
    hd_id *own = g_new0(hd_id, paths->paths->len);
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        bool is_own =
            hd_is_users_file(hd_paths_file(paths, hd_paths_site(paths, path->site)->file));
        own[id] = is_own ? path->site : own[path->parent];
    }
    return own;
}

/* A path of work ends with CUDA's function and then the kernel or copy. */
static hd_gpu_row *row_for(const gathering *state, hd_id path, bool is_work)
{
    const hd_paths *paths = state->paths;
    hd_id function = is_work ? hd_path_site(paths, path)->function : 0;
    hd_id caller =
        is_work ? hd_paths_path(paths, hd_paths_path(paths, path)->parent)->parent : path;
    hd_id site = state->own_site[path] ? state->own_site[path] : hd_paths_path(paths, caller)->site;
    GArray *rows = is_work ? state->result->work : state->result->idleness;
    guint place =
        hd_id_map_add(state->index, (uint64_t)function << 1 | is_work, site, rows->len + 1);
    if (place > rows->len)
        g_array_append_vals(rows, &(hd_gpu_row){.function = function, .site = site}, 1);
    return &g_array_index(rows, hd_gpu_row, place - 1);
}

static void add_column(const gathering *state, const hd_costs *costs, hd_metric_id id,
                       size_t column)
{
    for (guint i = 0; id < costs->width && i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        uint64_t value = hd_cost_values(cost)[id];
        if (!value)
            continue;
        hd_gpu_row *row = row_for(state, cost->path, columns[column].metric != &hd_metric_gpu_idle);
        G_STRUCT_MEMBER(uint64_t, row, columns[column].offset) += value;
        G_STRUCT_MEMBER(uint64_t, &state->result->total, columns[column].offset) += value;
    }
}

static int by_cost(gconstpointer a, gconstpointer b)
{
    const hd_gpu_row *first = a, *second = b;
    uint64_t first_ns = first->time_ns + first->idle_ns;
    uint64_t second_ns = second->time_ns + second->idle_ns;
    return (first_ns < second_ns) - (first_ns > second_ns);
}

hd_gpu_work *hd_gpu_work_read(hd_recording *recording, const hd_filter *filter, GError **error)
{
    hd_gpu_losses losses;
    if (!hd_gpu_losses_read(recording, filter->ranks, &losses))
        return NULL;
    g_autoptr(hd_costs) costs = hd_select_exact_costs(recording, filter->ranks, error);
    if (!costs)
        return NULL;
    hd_gpu_work *work = g_new(hd_gpu_work, 1);
    *work = (hd_gpu_work){.losses = losses,
                          .work = g_array_new(FALSE, FALSE, sizeof(hd_gpu_row)),
                          .idleness = g_array_new(FALSE, FALSE, sizeof(hd_gpu_row))};
    const hd_paths *paths = recording->job->paths;
    gathering state = {paths, find_own_sites(paths), hd_id_map_new(), work};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        add_column(&state, costs, hd_metrics_find(recording->job->metrics, columns[i].metric->name),
                   i);
    g_free(state.own_site);
    hd_id_map_free(state.index);
    g_array_sort(work->work, by_cost);
    g_array_sort(work->idleness, by_cost);
    return work;
}

void hd_gpu_work_free(hd_gpu_work *work)
{
    g_array_unref(work->work);
    g_array_unref(work->idleness);
    g_free(work);
}
