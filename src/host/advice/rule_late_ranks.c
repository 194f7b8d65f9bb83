/* Ranks wait in MPI for others that have more work. */
#include "host/advice/culprits.h"
#include "host/advice/words.h"

static void describe(const hd_culprit *culprit, hd_finding *finding)
{
    uint64_t count = hd_rank_set_size(culprit->ranks);
    g_autofree char *who = hd_ranks_words(culprit->ranks);
    hd_finding_say(finding,
                   "Imbalance: %s %s others waiting with more work in %s.\n"
                   "Sharing it evenly could save up to %s.",
                   who, count > 1 ? "keep" : "keeps", culprit->function, culprit->saving);
    finding->cure =
        g_strdup_printf("Share the work in %s evenly among the ranks.", culprit->function);
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of_imbalance(facts, advice, HD_LOSS_LATE_RANK);
    return !hd_saving_reaches(&saving, HD_USUAL_LEAST_SAVING) ||
           hd_name_culprits(facts, advice, &saving, HD_FINDING_IMBALANCE, describe, error);
}

const hd_rule hd_rule_late_ranks = {judge};
