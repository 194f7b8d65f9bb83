#include "host/mpi/mpi_paths.h"

#include "core/format/mpi_table.h"
#include "host/model/mpi_profile.h"

static int longest_first(gconstpointer left, gconstpointer right)
{
    const hd_mpi_path *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? 1 : -1;
    return a->path < b->path ? -1 : 1;
}

GArray *hd_mpi_paths(const hd_paths *paths, const hd_costs *costs)
{
    guint count = paths->paths->len;
    g_autofree hd_id *calls = g_new0(hd_id, count); /* the outermost one on each path */
    for (hd_id id = 1; id < count; id++) {
        hd_id above = calls[hd_paths_path(paths, id)->parent];
        calls[id] = above || hd_path_function(paths, id)->kind != HD_FRAME_MPI ? above : id;
    }
    g_autofree uint64_t *time_ns = g_new0(uint64_t, count);
    for (guint i = 0; i < costs->len; i++)
        time_ns[calls[hd_cost_at(costs, i)->path]] += hd_cost_at(costs, i)->time_ns;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(hd_mpi_path));
    for (hd_id id = 1; id < count; id++) {
        if (time_ns[id] && !hd_mpi_starts_or_ends(hd_mpi_function_named(
                               hd_mpi_standard_name(hd_path_function(paths, id)->name))))
            g_array_append_vals(rows, &(hd_mpi_path){id, time_ns[id]}, 1);
    }
    g_array_sort(rows, longest_first);
    return rows;
}
