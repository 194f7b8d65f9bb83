/* Threads wait for a lock, for Python's GIL, or at a barrier for its last holder. */
#include "host/advice/culprits.h"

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

static bool describe_gil(const hd_culprit *culprit, hd_finding *finding)
{
    /* A thread that mostly sleeps waits for the GIL too, but has no work to do beside another. */
    const hd_load *load = &culprit->facts->load;
    const uint64_t *used_ns = culprit->facts->account.ns;
    double others_work_ns = (double)(used_ns[HD_TIME_COMPUTING] + used_ns[HD_TIME_KERNEL]) /
                                MAX(hd_facts_ranks(culprit->facts), 1) -
                            (double)load->busiest_own_ns;
    if (others_work_ns < HD_USUAL_LEAST_SAVING * (double)load->runtime_ns)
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
