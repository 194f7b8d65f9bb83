#include "host/account/costliest.h"

#include "core/base/classifier.h"
#include "host/query/call_tree.h"

static bool is_users(const hd_paths *paths, hd_id site)
{
    return hd_is_users_file(hd_paths_file(paths, hd_paths_site(paths, site)->file));
}

/* For each path, the site that stands for it. */
static hd_id *find_owners(const hd_paths *paths)
{
    hd_id *owners = g_new0(hd_id, paths->paths->len);
    g_autofree bool *below_user = g_new0(bool, paths->paths->len);
    for (hd_id id = 1; id < paths->paths->len; id++) {
        const hd_path *path = hd_paths_path(paths, id);
        bool own = is_users(paths, path->site);
        below_user[id] = own || below_user[path->parent];
        bool is_marker = hd_site_function(paths, path->site)->kind == HD_FRAME_MARKER;
        owners[id] = own || (!below_user[id] && !is_marker) ? path->site : owners[path->parent];
    }
    return owners;
}

hd_id hd_costliest_site(const hd_job *job, const hd_costs *costs, hd_time_use use)
{
    const hd_paths *paths = job->paths;
    g_auto(hd_accountant) accountant = hd_accountant_for(job);
    g_autofree hd_id *owners = find_owners(paths);
    g_autofree uint64_t *site_ns = g_new0(uint64_t, paths->sites->len);
    g_autofree uint64_t *function_ns = g_new0(uint64_t, paths->functions->len);
    for (guint i = 0; i < costs->len; i++) {
        hd_id site = owners[hd_cost_at(costs, i)->path];
        uint64_t ns = hd_account_of_cost(&accountant, costs, i).ns[use];
        site_ns[site] += ns;
        function_ns[hd_paths_site(paths, site)->function] += ns;
    }
    hd_id best = 0;
    for (hd_id site = 1; site < paths->sites->len; site++) {
        uint64_t own_ns = function_ns[hd_paths_site(paths, site)->function],
                 best_ns = function_ns[hd_paths_site(paths, best)->function];
        if (own_ns > best_ns || (own_ns == best_ns && site_ns[site] > site_ns[best]))
            best = site;
    }
    return best;
}
