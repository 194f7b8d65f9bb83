/* The cgroup's quota stops the job for a part of each period. */
#include "host/advice/placement/telling.h"

static const char *describe(G_GNUC_UNUSED const hd_facts *facts, const hd_evidence *evidence,
                            hd_finding *finding)
{
    uint32_t needed = MIN(evidence->threads, hd_mask_count(&evidence->processors));
    g_autofree char *waited = hd_waited_words(evidence);
    hd_finding_say(finding,
                   "Placement: the cgroup's quota of %.3g processor%s throttles %s.\n"
                   "%s The quota ran out in %.0f%% of its periods.",
                   evidence->quota, evidence->quota == 1 ? "" : "s",
                   hd_threads_words(evidence).text, waited, 100 * evidence->throttled_share);
    /* Where the job's own threads would fit, others in its group have used the quota up. */
    if (needed <= evidence->quota)
        finding->cure = g_strdup("Raise the quota, or stop the other processes that share it.");
    else
        finding->cure = g_strdup_printf("Raise the quota: `docker run --cpus=%u`, `limits.cpu: %u` "
                                        "in Kubernetes, or `CPUQuota=%u%%` in systemd.",
                                        needed, needed, 100 * needed);
    return "A larger quota";
}

static bool judge(const hd_facts *facts, hd_advice *advice, G_GNUC_UNUSED GError **error)
{
    hd_tell_placement(facts, advice, HD_MISPLACED_QUOTA, HD_CAUSE_QUOTA, describe);
    return true;
}

const hd_rule hd_rule_quota = {judge};
