/* Threads wait for a lock, or at a barrier for its last holder. */
#include "host/advice/culprits.h"

static bool describe(const hd_culprit *culprit, hd_finding *finding)
{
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
