#include "host/advice/placement/telling.h"

#include "core/base/attributes.h"
#include "host/advice/claims.h"
#include "host/advice/savings.h"
#include "host/advice/words.h"

#include <string.h>

#define LONGEST_LIST 16

static hd_figure processes_words(const hd_evidence *evidence)
{
    hd_figure words;
    g_snprintf(words.text, sizeof words.text, "%u %s", evidence->processes,
               evidence->launcher == HD_LAUNCHER_NONE ? "processes" : "ranks");
    return words;
}

hd_figure hd_threads_words(const hd_evidence *evidence)
{
    if (evidence->processes == 1)
        return hd_count_of(evidence->threads, "thread");
    if (evidence->most_threads == 1)
        return processes_words(evidence);
    hd_figure words;
    g_snprintf(words.text, sizeof words.text, "%u threads of %s", evidence->threads,
               processes_words(evidence).text);
    return words;
}

hd_figure hd_processors_words(const hd_processor_mask *processors)
{
    uint32_t count = hd_mask_count(processors);
    g_autofree char *list = hd_mask_format(processors);
    hd_figure words = hd_count_of(count, "processor");
    if (strlen(list) <= LONGEST_LIST)
        g_snprintf(words.text, sizeof words.text, "processor%s %s", count > 1 ? "s" : "", list);
    return words;
}

char *hd_waited_words(const hd_evidence *evidence)
{
    bool is_one = evidence->threads == 1;
    return g_strdup_printf("%s waited for a processor for %.0f%% of %s time.",
                           is_one ? "It" : "They", 100 * evidence->waited_share,
                           is_one ? "its" : "their");
}

char *hd_binding_words(hd_launcher_kind launcher, uint32_t cores)
{
    switch (launcher) {
    case HD_LAUNCHER_OPEN_MPI:
        return cores > 1 ? g_strdup_printf("mpirun --map-by slot:PE=%u --bind-to core", cores)
                         : g_strdup("mpirun --map-by core --bind-to core");
    case HD_LAUNCHER_HYDRA:
        return cores > 1 ? g_strdup_printf("mpirun -bind-to core:%u", cores)
                         : g_strdup("mpirun -bind-to core");
    case HD_LAUNCHER_SLURM:
        return g_strdup_printf("srun --cpus-per-task=%u --cpu-bind=cores", cores);
    default:
        return NULL;
    }
}

/* A library that is called from OpenMP's threads should make none of its own. */
bool hd_size_pools(hd_finding *finding, unsigned pools, uint32_t threads)
{
    for (hd_pool_kind kind = HD_POOL_OPENMP; kind < HD_POOL_KINDS; kind++) {
        if (!(pools & 1U << kind))
            continue;
        g_autofree char *value = g_strdup_printf("%u", finding->settings->len ? 1 : threads);
        hd_finding_add_setting(finding, hd_pool_variable(kind), value);
    }
    return finding->settings->len > 0;
}

/* One thread without a processor can hold up all the others. What the work itself shows to be
 * uneven or serial is left to the later rules, as are the waits for locks, which those discount. */
static void claim_waits(const hd_facts *facts, hd_advice *advice, double waited_ns)
{
    double workers = (double)facts->load.workers;
    for (hd_loss_kind kind = 0; kind < HD_LOSS_KINDS; kind++) {
        hd_saving saving = kind == HD_LOSS_LATE_RANK || kind == HD_LOSS_LATE_THREAD
                               ? hd_saving_of_imbalance(facts, advice, kind)
                               : hd_saving_of(facts, advice, kind);
        if (kind == HD_LOSS_LOCK || saving.preempted >= 1)
            continue;
        double certain_ns = workers * saving.certain_ns / (1 - saving.preempted);
        advice->claimed_ns[kind] +=
            CLAMP(hd_unclaimed_ns(facts, advice, kind) - certain_ns, 0, waited_ns * workers);
    }
}

/* The ranks of other hosts may take as long anyway. */
static double saving_of(const hd_facts *facts, const hd_evidence *worst)
{
    double room_ns = (double)facts->load.runtime_ns - (double)facts->load.busiest_own_ns;
    return facts->placement->hosts > 1 ? CLAMP(room_ns, 0, worst->saving_ns) : worst->saving_ns;
}

static void name_host(const hd_misplacement *fault, GString *line)
{
    g_string_append_printf(line, "%sThe host is %s", line->len ? " " : "", fault->worst.host);
    if (fault->hosts > 1)
        g_string_append_printf(line, ", the worst of %s", hd_count(fault->hosts).text);
    g_string_append_c(line, '.');
}

void hd_tell_placement(const hd_facts *facts, hd_advice *advice, hd_misplacement_kind kind,
                       hd_cause cause, hd_placement_describer *describe)
{
    if (!facts->placement || !facts->placement->hosts || facts->placement->has_doubts)
        hd_advice_leave_open(advice, HD_FINDING_PLACEMENT);
    hd_advice_rule_out(advice, HD_FINDING_PLACEMENT);
    const hd_misplacement *fault = facts->placement ? &facts->placement->kinds[kind] : NULL;
    if (!fault || !fault->hosts)
        return;
    hd_finding *finding = hd_finding_new(HD_FINDING_PLACEMENT, fault->ranks, NULL, NULL);
    finding->cause = cause;
    const char *remedy = describe(facts, &fault->worst, finding);
    double saving_ns = saving_of(facts, &fault->worst);
    g_autofree char *evidence = g_steal_pointer(&finding->message);
    g_autoptr(GString) last = g_string_new(NULL);
    if (saving_ns > 0)
        g_string_printf(last, "%s could save up to %s.", remedy,
                        hd_saving_words(facts, saving_ns).text);
    if (facts->placement->hosts > 1)
        name_host(fault, last);
    hd_finding_say(finding, "%s%s%s", evidence, last->len ? "\n" : "", last->str);
    finding->saving_seconds = saving_ns / HD_SECOND;
    g_ptr_array_add(advice->findings, finding);
    claim_waits(facts, advice, fault->waited_ns);
}
