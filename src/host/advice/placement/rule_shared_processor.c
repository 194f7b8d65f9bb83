/* Threads or ranks are bound to the same processors or cores, while others stand idle. */
#include "core/base/string_builder.h"
#include "host/advice/placement/telling.h"

/* The command in the job's own words that binds what it runs, or NULL. */
static const char *binding_command(const hd_facts *facts)
{
    static const char *const commands[] = {"taskset", "numactl", "hwloc-bind", NULL};
    char **word = facts->recording ? facts->recording->job->command : NULL;
    for (; word && *word; word++) {
        if (g_strv_contains(commands, hd_file_name(*word)))
            return hd_file_name(*word);
    }
    return NULL;
}

static char *cure_at_launch(const hd_facts *facts, const hd_evidence *evidence)
{
    g_autofree char *available = hd_mask_format(&evidence->available);
    g_autofree char *binding = hd_binding_words(evidence->launcher, evidence->most_threads);
    const char *command = binding_command(facts);
    if (command)
        return g_strdup_printf("Leave out %s, or allow more processors: `taskset -c %s`.", command,
                               available);
    if (!binding)
        return g_strdup_printf("Allow more processors: start the program with `taskset -c %s`.",
                               available);
    if (evidence->launcher == HD_LAUNCHER_SLURM)
        return g_strdup_printf("Bind with `%s`, in an allocation that has that many.", binding);
    const char *unbound =
        evidence->launcher == HD_LAUNCHER_HYDRA ? "mpirun -bind-to none" : "mpirun --bind-to none";
    if (evidence->threads > hd_mask_count(&evidence->available))
        return g_strdup_printf("Launch with `%s`.", unbound);
    return g_strdup_printf("Launch with `%s`, or with `%s`.", unbound, binding);
}

static char *cure_by_binding(const hd_evidence *evidence, hd_finding *finding)
{
    g_autofree char *binding = hd_binding_words(evidence->launcher, evidence->most_threads);
    if (evidence->pools & 1U << HD_POOL_OPENMP && (binding || evidence->processes == 1)) {
        hd_finding_add_setting(finding, "OMP_PROC_BIND", "spread");
        hd_finding_add_setting(finding, "OMP_PLACES", "cores");
    }
    return binding ? g_strdup_printf("Bind each to a core of its own: `%s`.", binding)
                   : g_strdup("Bind each to a core of its own.");
}

static char *cure_of(const hd_facts *facts, const hd_evidence *evidence, hd_finding *finding)
{
    switch (evidence->binder) {
    case HD_BOUND_BY_OPENMP:
        hd_finding_add_setting(finding, "OMP_PROC_BIND", "false");
        return g_strdup("Turn off OpenMP's binding, which put them there.");
    case HD_BOUND_BY_PROGRAM:
        return g_strdup("The program or one of its libraries binds them, as with "
                        "sched_setaffinity. Give each its own core there.");
    case HD_BOUND_BY_NOBODY:
        return cure_by_binding(evidence, finding);
    default:
        return cure_at_launch(facts, evidence);
    }
}

static const char *describe(const hd_facts *facts, const hd_evidence *evidence, hd_finding *finding)
{
    uint32_t spare = hd_mask_count(&evidence->spare);
    g_autofree char *idle =
        spare ? g_strdup_printf(", while %s stand%s idle",
                                hd_processors_words(&evidence->spare).text, spare > 1 ? "" : "s")
              : g_strdup_printf(", though the job may use %u", hd_mask_count(&evidence->available));
    g_autofree char *cost = evidence->are_siblings
                                ? g_strdup("Those are SMT siblings, so the threads share cores.")
                                : hd_waited_words(evidence);
    hd_finding_say(finding, "Placement: %s %s %s%s.\n%s", hd_threads_words(evidence).text,
                   evidence->binder == HD_BOUND_BY_NOBODY ? "stay together on" : "are bound to",
                   hd_processors_words(&evidence->processors).text, idle, cost);
    finding->cure = cure_of(facts, evidence, finding);
    return "Spreading them";
}

static bool judge(const hd_facts *facts, hd_advice *advice, G_GNUC_UNUSED GError **error)
{
    hd_tell_placement(facts, advice, HD_MISPLACED_SHARED, HD_CAUSE_SHARED_PROCESSOR, describe);
    return true;
}

const hd_rule hd_rule_shared_processor = {judge};
