/* Threads wait for a lock, or at a barrier for its last holder. */
#include "host/advice/culprits.h"

static void describe(const hd_culprit *culprit, hd_finding *finding)
{
    finding->cause = HD_CAUSE_LOCK;
    hd_finding_say(finding,
                   "Contention: threads wait for a lock that is held in %s.\n"
                   "Holding it less, or splitting it, could save up to %s.",
                   culprit->function, culprit->saving);
    finding->cure = g_strdup_printf(
        "Do less in %s while the lock is held, or split it into several locks.", culprit->function);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_LOCK);
    /* A preempted holder lengthens the waits for its lock, but makes none where none is held. */
    saving.doubtful_ns = saving.preempted * saving.ns;
    return !hd_saving_reaches(&saving, HD_USUAL_LEAST_SAVING) ||
           hd_name_culprits(facts, advice, &saving, HD_FINDING_CONTENTION, describe, error);
}

const hd_rule hd_rule_lock = {judge};
