/* Cores that the job was given stand idle. How it would scale is unknown, so no saving is told. */
#include "core/metrics/list.h"
#include "host/advice/placement/telling.h"

#include <string.h>

static const char *reason_of(const hd_evidence *evidence)
{
    if (evidence->most_threads > 1 || !(evidence->pools & 1U << HD_POOL_OPENMP))
        return "The others stand idle.";
    return evidence->settings.openmp_threads
               ? "The others stand idle, since OMP_NUM_THREADS=1 leaves each parallel region one "
                 "thread."
               : "The others stand idle, since OpenMP makes one thread in a process that is bound "
                 "to one processor.";
}

static char *cure_of(const hd_evidence *evidence, hd_finding *finding)
{
    uint32_t each = evidence->cores / evidence->processes;
    if (!hd_size_pools(finding, evidence->pools, each))
        return evidence->most_threads == 1 && evidence->processes > 1
                   ? g_strdup_printf("Start %u ranks on each host, or ask for fewer cores unless "
                                     "the job needs their memory.",
                                     evidence->cores)
                   : g_strdup_printf("Run more threads, or ask for fewer cores with "
                                     "`--cpus-per-task=%u` unless the job needs their memory.",
                                     evidence->most_threads);
    const char *whose = evidence->processes > 1 ? " in each rank" : "";
    if (hd_mask_count(&evidence->processors) >= each * evidence->processes)
        return g_strdup_printf("Run %u threads%s.", each, whose);
    g_autofree char *binding = hd_binding_words(evidence->launcher, each);
    g_autofree char *available = hd_mask_format(&evidence->available);
    return g_strdup_printf("Run %u threads%s, and allow them the cores: `%s%s`.", each, whose,
                           binding ? binding : "taskset -c ", binding ? "" : available);
}

static const char *describe(G_GNUC_UNUSED const hd_facts *facts, const hd_evidence *evidence,
                            hd_finding *finding)
{
    hd_finding_say(finding, "Placement: the job runs %s on the %u cores that %s.\n%s",
                   hd_threads_words(evidence).text, evidence->cores,
                   evidence->is_allotted ? "Slurm allotted" : "it may use", reason_of(evidence));
    finding->cure = cure_of(evidence, finding);
    return "Using them";
}

/* A job whose work is on a GPU has no use for more cores. */
static bool uses_gpu(const hd_facts *facts)
{
    const hd_metrics *metrics = facts->metrics;
    for (guint i = 0; metrics && i < metrics->len; i++) {
        if (strcmp(hd_metric_at(metrics, i)->name, hd_metric_gpu.name) == 0)
            return true;
    }
    return false;
}

static bool judge(const hd_facts *facts, hd_advice *advice, G_GNUC_UNUSED GError **error)
{
    if (!uses_gpu(facts))
        hd_tell_placement(facts, advice, HD_MISPLACED_UNUSED, HD_CAUSE_UNUSED_PROCESSORS, describe);
    return true;
}

const hd_rule hd_rule_unused_processors = {judge};
