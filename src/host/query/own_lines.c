#include "host/query/own_lines.h"

hd_id *hd_own_line_paths(const hd_paths *paths)
{
    hd_id *own_path = g_new0(hd_id, paths->paths->len);
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        const hd_site *site = hd_paths_site(paths, path->site);
        const char *file = hd_paths_file(paths, site->file);
        /* Code that Python makes from a string, as for a dataclass, is no line to edit. */
        const char *outer = hd_paths_file(paths, hd_path_site(paths, own_path[path->parent])->file);
        bool own =
            site->line && hd_is_users_file(file) && (*file != '<' || !outer || *outer == '<');
        own_path[id] = own ? id : own_path[path->parent];
    }
    return own_path;
}

GArray *hd_own_line_totals(const hd_paths *paths, const hd_costs *costs, const hd_filter *filter)
{
    g_autofree hd_id *own_path = hd_own_line_paths(paths);
    g_autoptr(hd_costs) moved = hd_costs_copy(costs);
    for (guint i = 0; i < moved->len; i++) {
        hd_cost *cost = hd_cost_at(moved, i);
        hd_id path = hd_cost_path(cost, filter);
        cost->path = cost->physical = own_path[path] ? own_path[path] : path;
    }
    g_autoptr(hd_call_tree) tree = hd_call_tree_new(paths, moved, filter, HD_TREE_BY_LINE);
    return hd_totals(tree);
}
