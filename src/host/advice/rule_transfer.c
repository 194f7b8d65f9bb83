/* Ranks spend time in MPI that no late rank explains. */
#include "host/advice/culprits.h"

/* Of the runtime. It is more than usual, since some messages are a must. */
#define LEAST_SAVING 0.2

static void describe(const hd_culprit *culprit, hd_finding *finding)
{
    hd_finding_say(finding,
                   "Communication: ranks spend time in %s that no late rank explains.\n"
                   "Sending less, or overlapping it with work, could save up to %s.",
                   culprit->function, culprit->saving);
    finding->cure = g_strdup("Send less, or overlap the messages with work.");
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_TRANSFER);
    return !hd_saving_reaches(&saving, LEAST_SAVING) ||
           hd_name_culprits(facts, advice, &saving, HD_FINDING_COMMUNICATION, describe, error);
}

const hd_rule hd_rule_transfer = {judge};
