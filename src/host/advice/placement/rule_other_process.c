/* Something outside the job takes the processors that its threads wait for. */
#include "host/advice/placement/telling.h"

static char *rival_words(const hd_evidence *evidence)
{
    if (evidence->is_stolen)
        return g_strdup("the hypervisor");
    if (!evidence->neighbour.pid)
        return g_strdup("other processes");
    return g_strdup_printf("other processes, such as %s (pid %d),", evidence->neighbour.name,
                           evidence->neighbour.pid);
}

static char *cure_of(const hd_evidence *evidence)
{
    if (evidence->is_stolen)
        return g_strdup("Use a virtual machine whose processors are not shared.");
    if (evidence->launcher == HD_LAUNCHER_SLURM)
        return g_strdup("Stop them, or ask for whole nodes with `--exclusive`.");
    if (!hd_mask_count(&evidence->spare))
        return g_strdup("Stop them, or run when the host is free.");
    g_autofree char *available = hd_mask_format(&evidence->available);
    if (evidence->launcher == HD_LAUNCHER_OPEN_MPI || evidence->launcher == HD_LAUNCHER_HYDRA)
        return g_strdup_printf(
            "Stop them, or let the job move to idle processors with `mpirun %s none`.",
            evidence->launcher == HD_LAUNCHER_HYDRA ? "-bind-to" : "--bind-to");
    return g_strdup_printf(
        "Stop them, or let the job move to idle processors with `taskset -c %s`.", available);
}

static const char *describe(G_GNUC_UNUSED const hd_facts *facts, const hd_evidence *evidence,
                            hd_finding *finding)
{
    g_autofree char *rival = rival_words(evidence);
    g_autofree char *waited = hd_waited_words(evidence);
    hd_finding_say(finding, "Placement: %s took %.0f%% of %s.\nThe job has %s there. %s", rival,
                   100 * evidence->foreign_share, hd_processors_words(&evidence->processors).text,
                   hd_threads_words(evidence).text, waited);
    finding->cure = cure_of(evidence);
    return "Processors of its own";
}

static bool judge(const hd_facts *facts, hd_advice *advice, G_GNUC_UNUSED GError **error)
{
    hd_tell_placement(facts, advice, HD_MISPLACED_OTHER_PROCESS, HD_CAUSE_OTHER_PROCESS, describe);
    return true;
}

const hd_rule hd_rule_other_process = {judge};
