/* Workers have no work, or do not exist, while the first thread runs alone. */
#include "host/advice/culprits.h"

static void describe(const hd_culprit *culprit, hd_finding *finding)
{
    hd_finding_say(finding,
                   "Serial code: one thread runs %s while the others have no work.\n"
                   "Running it in parallel could save up to %s.",
                   culprit->function, culprit->saving);
    finding->cure = g_strdup_printf("Run %s in parallel.", culprit->function);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of(facts, advice, HD_LOSS_SERIAL);
    return !hd_saving_reaches(&saving, HD_USUAL_LEAST_SAVING) ||
           hd_name_culprits(facts, advice, &saving, HD_FINDING_SERIAL, describe, error);
}

const hd_rule hd_rule_serial = {judge};
