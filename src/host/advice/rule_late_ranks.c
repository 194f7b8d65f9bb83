/* Ranks wait in MPI for others that have more work. */
#include "host/advice/culprits.h"

/* How long the input or the child must take is unknown, so nothing is promised. */
static void describe_blocked(const hd_culprit *culprit, const char *who, hd_finding *finding)
{
    hd_finding_say(finding,
                   "%s others waiting while blocked in %s, as on input or another process.\n"
                   "They wait %s in all.",
                   who, culprit->function, hd_time_words(culprit->lost_ns).text);
    finding->cure = g_strdup_printf(
        "Speed up what %s waits for, or let the other ranks work meanwhile.", culprit->function);
}

static bool describe(const hd_culprit *culprit, hd_finding *finding)
{
    const hd_facts *facts = culprit->facts;
    double count = (double)hd_rank_set_size(culprit->ranks), ranks = hd_facts_ranks(facts);
    bool by_turns = count >= ranks;
    g_autofree char *names = hd_ranks_words(culprit->ranks);
    g_autofree char *who = g_strdup_printf("Imbalance: %s %s", names, count > 1 ? "keep" : "keeps");
    double waiters = (double)facts->load.workers * (1 - (by_turns ? 1 : count) / ranks);
    if (by_turns && !hd_is_more_than_jitter(culprit))
        return false;
    if (hd_describe_sleeper(culprit, who, waiters, finding))
        return true;
    if (hd_is_blocked(culprit)) {
        describe_blocked(culprit, who, finding);
        return true;
    }
    if (hd_may_be_slower_processor(culprit, count, ranks))
        return false;
    hd_finding_say(finding, "%s %s with more work in %s.\nThey wait %s in all.", who,
                   by_turns ? "each other waiting by turns" : "others waiting", culprit->function,
                   hd_time_words(culprit->lost_ns).text);
    hd_promise(facts, finding, "Sharing it evenly", culprit->saving_ns);
    finding->cure =
        by_turns ? g_strdup_printf("Share the work in %s evenly within each step, or let all ranks "
                                   "do it in the same step.",
                                   culprit->function)
                 : g_strdup_printf("Give %s less of the work in %s, and the other ranks more.",
                                   names, culprit->function);
    return true;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of_imbalance(facts, advice, HD_LOSS_LATE_RANK);
    return hd_name_culprits(facts, advice, &saving, HD_USUAL_LEAST_SAVING, HD_FINDING_IMBALANCE,
                            describe, error);
}

const hd_rule hd_rule_late_ranks = {judge};
