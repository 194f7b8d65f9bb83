/* Threads wait for the rest of their team, which has more work. */
#include "host/advice/culprits.h"

static void describe(const hd_culprit *culprit, hd_finding *finding)
{
    hd_finding_say(finding,
                   "Imbalance: threads run out of work while others are still in %s.\n"
                   "Sharing it evenly could save up to %s.",
                   culprit->function, culprit->saving);
    finding->cure =
        g_strdup_printf("Share the work in %s evenly among the threads.", culprit->function);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of_imbalance(facts, advice, HD_LOSS_LATE_THREAD);
    return !hd_saving_reaches(&saving, HD_USUAL_LEAST_SAVING) ||
           hd_name_culprits(facts, advice, &saving, HD_FINDING_IMBALANCE, describe, error);
}

const hd_rule hd_rule_late_threads = {judge};
