/* Every rank of a Python job spends long on its imports. */
#include "core/base/attributes.h"
#include "core/base/classifier.h"
#include "host/advice/claims.h"
#include "host/advice/place_times.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"

/* For the average rank. Below this a job is too short for anybody to mind. */
#define LEAST_NS (2.0 * HD_SECOND)
#define LEAST_SHARE 0.25

/* For each path in an import, that of its marker; else 0. The user's own modules are no import's.
 */
static hd_id *imports_of(const hd_paths *paths)
{
    hd_id *imports = NULL;
    for (hd_id path = 1; path < paths->paths->len; path++) {
        const hd_function *function = hd_path_function(paths, path);
        if (function->marker == HD_MARKER_IMPORT) {
            imports = imports ? imports : g_new0(hd_id, paths->paths->len);
            imports[path] = path;
        } else if (imports && function->kind != HD_FRAME_PYTHON && function->kind != HD_FRAME_MPI) {
            imports[path] = imports[hd_paths_path(paths, path)->parent];
        }
    }
    return imports;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    int32_t ranks = hd_facts_ranks(facts);
    g_autofree hd_id *imports = ranks > 1 ? imports_of(facts->paths) : NULL;
    const hd_costs *costs = imports ? hd_facts_costs(facts, error) : NULL;
    if (!costs)
        return !imports;
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(facts->paths);
    g_autofree uint64_t *of_import = g_new0(uint64_t, facts->paths->paths->len);
    double all_ns = 0, files_ns = 0;
    hd_id worst = 0;
    for (guint i = 0; i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        hd_id import = imports[cost->path];
        if (!import || cost->state == HD_STATE_IDLE)
            continue;
        bool is_blocked = cost->state == HD_STATE_BLOCKED;
        const char *module = hd_path_function(facts->paths, cost->physical)->module;
        bool is_on_files = hd_path_is(roles, cost->path, HD_ROLE_IO) ||
                           (is_blocked && hd_classify_module(module) == HD_CLASS_LOADER);
        /* A wait for a processor is no fault of the import's. */
        uint64_t ns = is_on_files || is_blocked ? cost->time_ns : cost->cpu_ns;
        all_ns += (double)ns / ranks;
        files_ns += is_on_files ? (double)ns / ranks : 0;
        of_import[import] += ns;
        worst = of_import[import] > of_import[worst] ? import : worst;
    }
    double unhindered =
        1 - (double)facts->load.preempted_ns / (double)MAX(facts->load.runnable_ns, 1);
    if (all_ns < MAX(LEAST_NS, LEAST_SHARE * unhindered * (double)facts->load.runtime_ns))
        return true;
    g_autoptr(hd_rank_set) unknown = hd_rank_set_new();
    hd_finding *finding =
        hd_finding_new(HD_FINDING_OVERHEAD, unknown, NULL,
                       hd_stack_at(facts->paths, hd_users_path(facts->paths, worst)));
    finding->cause = HD_CAUSE_IMPORTS;
    hd_finding_say(finding,
                   "Slow imports: each of the %d ranks takes %s on average to import modules.\n"
                   "It waits for files for %s of that.",
                   ranks, hd_time_words(all_ns).text, hd_time_words(files_ns).text);
    if (2 * files_ns > all_ns) {
        hd_promise(facts, finding, "Reading them from a local disk", files_ns);
        finding->cure =
            g_strdup("Copy the Python environment to each host's own disk, or pack it into one "
                     "file, such as a container image.");
    } else {
        finding->cure =
            g_strdup("Import only what the job needs; `python -X importtime` lists each module's "
                     "time.");
    }
    g_ptr_array_add(advice->findings, finding);
    return hd_claim_at(facts, advice, imports, 1, NULL, error);
}

const hd_rule hd_rule_imports = {judge};
