/* Threads wait for the rest of their team, which has more work. */
#include "host/advice/culprits.h"

/* Of the loss: this much must show in the threads' totals, unless it is plain at the place. */
#define STEADY_SHARE 0.7
/* Where the runtime takes this part of the waits' time, loops are so short that the threads mostly
 * wait for each other to start. Handing out their iterations would only add to that. */
#define MOST_OVERHEAD 0.5

static bool describe(const hd_culprit *culprit, hd_finding *finding)
{
    bool is_steady = culprit->of_all->certain_ns >= STEADY_SHARE * culprit->of_all->ns;
    if (!(is_steady || hd_is_more_than_jitter(culprit)) ||
        culprit->times.overhead_ns > MOST_OVERHEAD * culprit->lost_ns)
        return false;
    if (hd_describe_sleeper(culprit, "Imbalance: a thread keeps",
                            (double)culprit->facts->load.workers - 1, finding))
        return true;
    if (hd_is_blocked(culprit) ||
        hd_may_be_slower_processor(culprit, 1, (double)culprit->facts->load.workers))
        return false;
    hd_finding_say(finding,
                   "Imbalance: threads run out of work while others are still in %s.\n"
                   "They wait %s in all.",
                   culprit->function, hd_time_words(culprit->lost_ns).text);
    hd_promise(culprit->facts, finding, "Sharing it evenly", culprit->saving_ns);
    finding->cure =
        culprit->times.uses_openmp
            ? g_strdup("Share that work evenly. On a loop, put `schedule(dynamic, N)`, where N "
                       "iterations take 0.1 ms or more.")
            : g_strdup_printf("Let the threads take the work in %s from one queue, in pieces of "
                              "0.1 ms or more.",
                              culprit->function);
    return true;
}

static bool judge(const hd_facts *facts, hd_advice *advice, GError **error)
{
    hd_saving saving = hd_saving_of_imbalance(facts, advice, HD_LOSS_LATE_THREAD);
    return hd_name_culprits(facts, advice, &saving, HD_USUAL_LEAST_SAVING, HD_FINDING_IMBALANCE,
                            describe, error);
}

const hd_rule hd_rule_late_threads = {judge};
