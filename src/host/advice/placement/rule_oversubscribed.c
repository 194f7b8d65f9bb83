/* A host has more busy threads than the job has processors there. */
#include "host/advice/placement/telling.h"

static char *makers_words(const hd_evidence *evidence)
{
    const char *pool = hd_pool_name(hd_pool_kind_of(evidence->library));
    if (evidence->most_threads == 1)
        return g_strdup("");
    if (pool)
        return g_strdup_printf(" %s (%s) made the threads.", pool, evidence->library);
    return g_strdup_printf(" %s made the threads.",
                           *evidence->library ? evidence->library : "The program");
}

static char *fewer_ranks(const hd_facts *facts, hd_launcher_kind launcher, uint32_t most)
{
    static const char *const for_each_host[HD_LAUNCHERS] = {[HD_LAUNCHER_OPEN_MPI] = "mpirun -N ",
                                                            [HD_LAUNCHER_HYDRA] = "mpirun -ppn ",
                                                            [HD_LAUNCHER_SLURM] =
                                                                "srun --ntasks-per-node="};
    if (launcher == HD_LAUNCHER_TORCHRUN)
        return g_strdup_printf("Start fewer ranks, with `torchrun --nproc-per-node=%u`.", most);
    if (!for_each_host[launcher])
        return g_strdup_printf("Run at most %u of the processes at once on a host.", most);
    if (facts->placement->hosts > 1)
        return g_strdup_printf("Start fewer ranks or use more hosts, with `%s%u`.",
                               for_each_host[launcher], most);
    return g_strdup_printf("Start fewer ranks, with `%s -n %u`, or use more processors.",
                           launcher == HD_LAUNCHER_SLURM ? "srun" : "mpirun", most);
}

static const char *describe(const hd_facts *facts, const hd_evidence *evidence, hd_finding *finding)
{
    uint32_t processors = hd_mask_count(&evidence->processors);
    uint32_t each = MAX(processors / evidence->processes, 1);
    g_autofree char *waited = hd_waited_words(evidence);
    g_autofree char *makers = makers_words(evidence);
    const char *caveat =
        evidence->saving_ns > 0
            ? ""
            : "\nTaking turns had no cost that was measured, so fewer may gain little.";
    hd_finding_say(finding, "Placement: %s are busy on %s.\n%s%s%s",
                   hd_threads_words(evidence).text, hd_count_of(processors, "processor").text,
                   waited, makers, caveat);
    hd_size_pools(finding, evidence->pools, each);
    if (evidence->processes > processors || evidence->most_threads == 1) {
        finding->cure = fewer_ranks(facts, evidence->launcher, processors);
        return evidence->launcher == HD_LAUNCHER_NONE ? "One process for each processor"
                                                      : "One rank for each processor";
    }
    finding->cure = g_strdup_printf("Run %s%s, or give the job more processors.",
                                    hd_count_of(each, "thread").text,
                                    evidence->processes == 1                 ? ""
                                    : evidence->launcher == HD_LAUNCHER_NONE ? " in each process"
                                                                             : " in each rank");
    return "One thread for each processor";
}

static bool judge(const hd_facts *facts, hd_advice *advice, G_GNUC_UNUSED GError **error)
{
    hd_tell_placement(facts, advice, HD_MISPLACED_OVERSUBSCRIBED, HD_CAUSE_OVERSUBSCRIBED,
                      describe);
    const hd_misplacement *fault =
        facts->placement ? &facts->placement->kinds[HD_MISPLACED_OVERSUBSCRIBED] : NULL;
    /* Where the processes alone fill the processors, more work for their threads gains nothing. */
    if (fault && fault->hosts &&
        fault->worst.processes >= hd_mask_count(&fault->worst.processors) &&
        fault->worst.processes > 1) {
        advice->claimed_ns[HD_LOSS_SERIAL] = facts->losses->kinds[HD_LOSS_SERIAL].total_ns;
        advice->claimed_ns[HD_LOSS_LATE_THREAD] =
            facts->losses->kinds[HD_LOSS_LATE_THREAD].total_ns;
    }
    return true;
}

const hd_rule hd_rule_oversubscribed = {judge};
