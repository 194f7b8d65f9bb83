#include "host/advice/place_times.h"

#include "core/base/classifier.h"

#include <string.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_openmp(const char *module)
{
    const char *slash = strrchr(module, '/'), *name = slash ? slash + 1 : module;
    for (const char *const *stem = NAMES("libgomp", "libomp", "libiomp*", "libnvomp*"); *stem;
         stem++) {
        if (hd_library_is(name, *stem))
            return true;
    }
    return false;
}

hd_place_times hd_times_at(const hd_paths *paths, const hd_costs *costs,
                           const hd_costly_place *place)
{
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(paths);
    hd_place_times times = {0};
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        double ns = (double)cost->time_ns;
        if (!place->through[cost->path])
            continue;
        times.all_ns += ns;
        times.useful_ns += hd_cost_is_useful(roles, cost) ? ns : 0;
        times.overhead_ns += hd_cost_is_overhead(paths, cost) ? ns : 0;
        times.own_ns += hd_path_function(paths, cost->path)->marker == HD_MARKER_OWN ? ns : 0;
        times.sleep_ns += hd_cost_is_sleep(paths, cost) ? ns : 0;
    }
    for (hd_id id = 1; id < paths->functions->len && !times.uses_openmp; id++)
        times.uses_openmp = is_openmp(hd_paths_function(paths, id)->module);
    return times;
}

hd_resting_shares hd_resting_shares_at(const hd_paths *paths, const hd_costs *costs,
                                       const hd_costs *loss, const hd_costly_place *place)
{
    typedef struct {
        double all_ns, asleep_ns, blocked_ns;
    } path_times;
    g_autofree path_times *by_path = g_new0(path_times, paths->paths->len);
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        if (!place->through[cost->path])
            continue;
        path_times *own = &by_path[cost->path];
        own->all_ns += (double)cost->time_ns;
        if (hd_cost_is_sleep(paths, cost))
            own->asleep_ns += (double)cost->time_ns;
        else if (cost->state == HD_STATE_BLOCKED)
            own->blocked_ns += (double)cost->time_ns;
    }
    hd_resting_shares shares = {0};
    for (guint i = 0; i < loss->len; i++) {
        const hd_cost *cost = hd_cost_at(loss, i);
        const path_times *own = &by_path[cost->path];
        double weight = (double)cost->idle_ns / MAX(place->amount, 1) / MAX(own->all_ns, 1);
        shares.asleep += weight * own->asleep_ns;
        shares.blocked += weight * own->blocked_ns;
    }
    return shares;
}

bool hd_cost_is_sleep(const hd_paths *paths, const hd_cost *cost)
{
    if (cost->state != HD_STATE_BLOCKED)
        return false;
    for (hd_id path = cost->physical; path; path = hd_paths_path(paths, path)->parent) {
        const hd_function *function = hd_path_function(paths, path);
        if (!(hd_classify_module(function->module) & (HD_CLASS_LIBC | HD_CLASS_HEDDLE)))
            return false;
        /* The C library has many aliases for each of sleep, usleep and nanosleep. */
        if (strstr(function->name, "sleep"))
            return true;
    }
    return false;
}

bool hd_site_is_fortran(const hd_paths *paths, hd_id site)
{
    const char *file = hd_paths_file(paths, hd_paths_site(paths, site)->file);
    const char *suffix = file ? strrchr(file, '.') : NULL;
    g_autofree char *lower = g_ascii_strdown(suffix ? suffix : "", -1);
    return g_strv_contains(NAMES(".f", ".for", ".f77", ".f90", ".f95", ".f03", ".f08"), lower);
}
