/* Threads wait while one of them works inside BLAS or LAPACK. The user cannot share that work out,
 * so the usual cures for serial code and imbalance would be wrong, and so would their savings. */
#include "core/base/classifier.h"
#include "core/base/string_builder.h"
#include "host/advice/claims.h"
#include "host/advice/culprits.h"

/* Of the runtime. It is more than usual, since most routines have serial parts. */
#define LEAST_LOSS 0.2
/* Of the work inside the library. If its pool does less, the threads that wait are the program's
 * own, among which the user can share the calls. */
#define LEAST_POOL_SHARE 0.02

static const hd_loss_kind kinds[] = {HD_LOSS_SERIAL, HD_LOSS_LATE_THREAD};

/* For each path, the call by which it entered the library, or 0. NULL if none did. */
static hd_id *entries_of(const hd_paths *paths)
{
    g_autofree bool *is_blas = g_new0(bool, paths->functions->len);
    bool any = false;
    for (hd_id id = 1; id < paths->functions->len; id++)
        any |= is_blas[id] = hd_library_is_blas(hd_file_name(hd_paths_function(paths, id)->module));
    hd_id *entries = any ? g_new0(hd_id, paths->paths->len) : NULL;
    for (hd_id path = 1; any && path < paths->paths->len; path++) {
        hd_id above = entries[hd_paths_path(paths, path)->parent];
        entries[path] = above || !is_blas[hd_path_site(paths, path)->function] ? above : path;
    }
    return entries;
}

/* Did the library's own threads do some of the work below the calls that ask for it? Their stacks
 * enter the library as they start. */
static bool has_pool(const hd_paths *paths, const hd_costs *costs, const hd_id *entries)
{
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(paths);
    double all_ns = 0, pool_ns = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        hd_id entry = entries[cost->physical];
        if (cost->state != HD_STATE_WORK || !entry || !entries[cost->path])
            continue;
        all_ns += (double)cost->cpu_ns;
        hd_id caller = hd_paths_path(paths, entry)->parent;
        if (!hd_path_is(roles, caller, HD_ROLE_PROGRAM) && entries[cost->path] != entry)
            pool_ns += (double)cost->cpu_ns;
    }
    return pool_ns > LEAST_POOL_SHARE * all_ns;
}

static hd_finding *finding_at(const hd_facts *facts, const hd_costly_place *place,
                              hd_loss_kind kind)
{
    g_autoptr(hd_rank_set) ranks = NULL;
    hd_finding *finding = hd_finding_of_loss(HD_FINDING_SERIAL, facts->paths,
                                             &facts->losses->kinds[kind], place, &ranks);
    g_autofree char *function = hd_function_words(facts->paths, place->path);
    hd_finding_say(finding,
                   "Serial code: in %s, BLAS or LAPACK leaves its own threads without work.\n"
                   "They wait %s in all.",
                   function, hd_time_words(place->amount).text);
    finding->cure = g_strdup("Solve independent problems side by side, in processes that each have "
                             "`OPENBLAS_NUM_THREADS=1`.");
    return finding;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    double left_ns[G_N_ELEMENTS(kinds)], inside_ns[G_N_ELEMENTS(kinds)] = {0};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        left_ns[k] = hd_unclaimed_ns(facts, advice, kinds[k]);
    hd_saving most = hd_saving_of_time(facts, left_ns[0] + left_ns[1]);
    if (most.ns <= HD_USUAL_LEAST_SAVING * most.runtime_ns)
        return true;
    g_autofree hd_id *entries = entries_of(facts->paths);
    const hd_costs *costs = entries ? hd_facts_costs(facts, error) : NULL;
    if (!costs || !has_pool(facts->paths, costs, entries))
        return costs || !entries;

    g_autoptr(hd_costs) waits = hd_costs_new(HD_BASIC_METRICS);
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        hd_loss *loss = hd_loss_with_places(facts, kinds[k], error);
        if (!loss)
            return false;
        double scale = left_ns[k] / (double)MAX(hd_costs_total(loss->costs, HD_METRIC_IDLE), 1);
        for (guint i = 0; i < loss->costs->len; i++) {
            hd_cost *cost = hd_cost_at(loss->costs, i);
            if (!entries[cost->path])
                continue;
            hd_cost wait = {.path = entries[cost->path],
                            .idle_ns = (uint64_t)(scale * (double)cost->idle_ns)};
            hd_costs_append(waits, &wait);
            inside_ns[k] += (double)wait.idle_ns;
            /* Not hd_claim_at: ranks that are late in the library can still share their work. */
            cost->idle_ns = 0;
        }
        advice->claimed_ns[kinds[k]] += inside_ns[k];
    }
    hd_saving saving = hd_saving_of_time(facts, inside_ns[0] + inside_ns[1]);
    if (saving.ns >= HD_USUAL_LEAST_SAVING * saving.runtime_ns)
        hd_advice_leave_open(advice, HD_FINDING_SERIAL);
    if (!hd_saving_reaches(&saving, LEAST_LOSS))
        return true;
    g_autoptr(GArray) places = hd_costly_places(facts->paths, waits, HD_METRIC_IDLE);
    g_ptr_array_add(advice->findings, finding_at(facts, &g_array_index(places, hd_costly_place, 0),
                                                 kinds[inside_ns[1] > inside_ns[0]]));
    return true;
}

const hd_rule hd_rule_serial_blas = {judge};
