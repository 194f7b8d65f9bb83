/* Threads wait for a lock, for Python's GIL, or at a barrier for its last holder. */
#include "host/advice/culprits.h"
#include "host/query/own_lines.h"

static bool is_for_gil(const hd_culprit *culprit)
{
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(culprit->facts->paths);
    const hd_costs *loss = culprit->facts->losses->kinds[HD_LOSS_LOCK].costs;
    double lead_ns = 0;
    for (guint i = 0; i < loss->len; i++) {
        const hd_cost *cost = hd_cost_at(loss, i);
        if (culprit->place->through[cost->path])
            lead_ns +=
                (double)cost->idle_ns * (hd_path_is(roles, cost->path, HD_ROLE_GIL_HELD) ? 1 : -1);
    }
    return lead_ns > 0;
}

/* A thread that mostly sleeps waits for the GIL too, but has no work to do beside another. So the
 * waits in each of the user's functions count only up to the work that is done there. */
static double delayed_work_ns(const hd_facts *facts)
{
    const hd_paths *paths = facts->paths;
    const hd_costs *costs = hd_facts_costs(facts, NULL);
    g_autoptr(hd_path_roles) roles = hd_path_roles_new(paths);
    g_autofree hd_id *own_path = hd_own_line_paths(paths);
    g_autofree double *waits_ns = g_new0(double, paths->functions->len);
    g_autofree double *work_ns = g_new0(double, paths->functions->len);
    for (guint i = 0; costs && i < costs->len; i++) {
        const hd_cost *cost = hd_cost_at(costs, i);
        hd_id function = hd_path_site(paths, own_path[cost->path])->function;
        if (hd_path_is(roles, cost->path, HD_ROLE_LOCK_WAIT))
            waits_ns[function] += (double)cost->time_ns;
        else
            work_ns[function] += (double)cost->cpu_ns;
    }
    double delayed_ns = 0;
    for (guint function = 0; function < paths->functions->len; function++)
        delayed_ns += MIN(waits_ns[function], work_ns[function]);
    /* A holder that has lost its processor makes any thread wait. */
    return delayed_ns - (double)facts->load.preempted_ns;
}

static bool describe_gil(const hd_culprit *culprit, hd_finding *finding)
{
    double others_work_ns =
        delayed_work_ns(culprit->facts) / MAX(hd_facts_ranks(culprit->facts), 1);
    if (others_work_ns < HD_USUAL_LEAST_SAVING * (double)culprit->facts->load.runtime_ns)
        return false;
    finding->cause = HD_CAUSE_GIL;
    hd_finding_say(
        finding,
        "Contention: threads wait for Python's GIL, which is held in %s.\nThey wait %s in all.",
        culprit->function, hd_time_words(culprit->lost_ns).text);
    hd_promise(culprit->facts, finding, "Working side by side",
               MIN(culprit->saving_ns, others_work_ns));
    finding->cure =
        g_strdup("Use processes in place of threads, as `concurrent.futures.ProcessPoolExecutor` "
                 "does, or run a free-threaded Python.");
    return true;
}

static bool describe(const hd_culprit *culprit, hd_finding *finding)
{
    if (is_for_gil(culprit))
        return describe_gil(culprit, finding);
    finding->cause = HD_CAUSE_LOCK;
    hd_finding_say(finding,
                   "Contention: threads wait for a lock that is held in %s.\nThey wait %s in all.",
                   culprit->function, hd_time_words(culprit->lost_ns).text);
    hd_promise(culprit->facts, finding, "Holding it less", culprit->saving_ns);
    finding->cure = g_strdup(
        culprit->times.uses_openmp
            ? "Move the work out of the lock, and combine the threads' results afterwards, as "
              "`reduction(+:x)` does."
            : "Move the work out of the lock, or give each thread its own data and combine them "
              "afterwards.");
    return true;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_LOCK);
    /* A preempted holder lengthens the waits for its lock, but makes none where none is held. */
    saving.doubtful_ns = saving.preempted * saving.ns;
    return hd_name_culprits(facts, advice, &saving, HD_USUAL_LEAST_SAVING, HD_FINDING_CONTENTION,
                            describe, error);
}

const hd_rule hd_rule_lock = {judge};
