#include "host/advice/advice.h"

#include "core/base/attributes.h"
#include "host/account/accounting.h"
#include "host/blame/stored_losses.h"
#include "host/loops/stored_loops.h"
#include "host/memory/stored_memory.h"
#include "host/placement/stored_hosts.h"
#include "host/store/steps.h"

#define LEAST_SAMPLES 50
#define LEAST_SLEEP_NS (200 * HD_MILLISECOND)
#define SLEEP_FOR_EACH_RUN 10
/* `heddle run --hang-after` and timeout(1) end with this. The statuses of signals lie above it. */
#define LEAST_FAILED_STATUS 124

// NOLINTBEGIN(readability-duplicate-include)
#define HD_ENTRY(name) extern const hd_rule name;
#include "registry/rule.inc"
#undef HD_ENTRY
#define HD_ENTRY(name) &(name),
static const hd_rule *const rules[] = {
#include "registry/rule.inc"
};
// NOLINTEND(readability-duplicate-include)

GPtrArray *hd_judge(const hd_facts *facts, hd_kind_set *ruled_out, GError **error)
{
    g_autoptr(GPtrArray) findings = hd_findings_new();
    hd_advice advice = {.findings = findings};
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!rules[i]->judge(facts, &advice, error))
            return NULL;
    }
    *ruled_out = advice.ruled_out & ~advice.left_open;
    for (guint i = 0; i < findings->len; i++)
        *ruled_out &= ~HD_KIND_BIT(((hd_finding *)findings->pdata[i])->kind);
    hd_findings_sort(findings);
    g_ptr_array_set_size(findings, (gint)MIN(findings->len, HD_MOST_ADVICE));
    return g_steal_pointer(&findings);
}

GPtrArray *hd_advice_for(const hd_facts *facts, GError **error)
{
    hd_kind_set ruled_out;
    return hd_judge(facts, &ruled_out, error);
}

/* One sample can stand for a long sleep, since the monitor sees that the thread never woke. */
static bool has_enough_samples(const hd_job *job)
{
    uint64_t samples = 0, cpu_ns = 0, time_ns = 0;
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        if (process->rank == HD_NO_RANK)
            continue;
        samples += process->samples.total;
        cpu_ns += process->cpu_ns;
        for (hd_state state = 0; state < HD_STATE_COUNT; state++)
            time_ns += process->state_ns[state];
    }
    return samples >= LEAST_SAMPLES ||
           (samples > 0 && time_ns >= LEAST_SLEEP_NS && cpu_ns < time_ns / SLEEP_FOR_EACH_RUN);
}

/* Faults need no samples. */
static void drop_advice(GPtrArray *findings)
{
    while (findings->len && hd_finding_is_advice(findings->pdata[findings->len - 1]))
        g_ptr_array_remove_index(findings, findings->len - 1);
}

static bool was_advancing(const hd_job *job)
{
    for (guint i = 0; i < job->findings->len; i++) {
        if (((const hd_finding *)job->findings->pdata[i])->cause == HD_CAUSE_ADVANCING)
            return true;
    }
    return false;
}

/* Sums the ranks' loads. False if the job crashed, hung or still runs, or was ended while it was
 * not known to advance. */
static bool ran_to_its_end(const hd_job *job, hd_load *sum)
{
    hd_rank_loads ranks = {0};
    bool may_be_cut = was_advancing(job);
    bool is_cut_short = false; /* the main process of the rank in hand */
    for (guint i = 0; i < job->processes->len; i++) {
        const hd_process *process = &g_array_index(job->processes, hd_process, i);
        if (process->rank == HD_NO_RANK || (is_cut_short && process->rank != ranks.rank))
            break;
        if (hd_rank_loads_add(&ranks, process->rank, &process->load))
            is_cut_short = !may_be_cut && (process->ending == HD_ENDING_UNSEEN ||
                                           process->ending == HD_ENDING_SIGNAL);
    }
    *sum = hd_rank_loads_sum(&ranks);
    const hd_finding *gravest = job->findings->len ? job->findings->pdata[0] : NULL;
    return !is_cut_short && (may_be_cut || job->exit_status < LEAST_FAILED_STATUS) &&
           !(gravest && hd_gravity_of(gravest->kind) == HD_GRAVITY_ENDING);
}

static void judge_host(const hd_host *host, void *found)
{
    hd_misplacements_add(found, host);
}

static bool advise_step(hd_recording *step, GError **error)
{
    g_autoptr(hd_losses) losses = hd_losses_new(NULL);
    g_autoptr(hd_costs) costs =
        hd_costs_new(hd_metrics_width(step->job->metrics, HD_METRIC_SAMPLED));
    hd_facts facts = {
        .recording = step, .paths = step->job->paths, .losses = losses, .costs = costs};
    if (!ran_to_its_end(step->job, &facts.load))
        return true;
    facts.account = hd_stored_account(step->job, &(hd_filter){0});
    g_autoptr(hd_misplacements) placement = hd_misplacements_new();
    facts.placement = placement;
    if (!hd_losses_read_totals(step, losses, error) ||
        !hd_each_host(step, HD_SUSPECT_HOSTS, judge_host, placement, &placement->hosts, error))
        return false;
    g_autoptr(GArray) memory = hd_memory_read_if_notable(step, error);
    g_autoptr(hd_loops) loops = memory ? hd_loops_read(step, HD_LOOPS_ALONE, error) : NULL;
    if (!loops)
        return false;
    facts.loops = loops;
    facts.metrics = step->job->metrics;
    facts.memory = hd_memory_is_recorded(step) ? memory : NULL;
    hd_verdict *verdict = &step->job->verdict;
    GPtrArray *advice = hd_judge(&facts, &verdict->ruled_out, error);
    if (!advice)
        return false;
    verdict->basis = HD_VERDICT_JUDGED;
    /* Format 1 has no account, and lacks the facts of the rules too. So does a period that was
     * attached to, which has no exit status. */
    if (!hd_time_account_total(&facts.account) || step->job->exit_status == HD_EXIT_UNKNOWN)
        verdict->ruled_out = 0;
    if (!has_enough_samples(step->job)) {
        *verdict = (hd_verdict){.basis = HD_VERDICT_TOO_FEW_SAMPLES};
        drop_advice(advice);
    }
    for (guint i = 0; step->whole && i < advice->len; i++) {
        ((hd_finding *)advice->pdata[i])->step = step->step;
        g_ptr_array_add(step->job->findings, advice->pdata[i]);
    }
    g_ptr_array_extend_and_steal((step->whole ? step->whole : step)->job->findings, advice);
    return true;
}

bool hd_advise(hd_recording *recording, GError **error)
{
    hd_recording *whole = recording->whole ? recording->whole : recording;
    if (whole->has_advice)
        return true;
    whole->has_advice = true;
    bool ok = whole->job->steps->len || advise_step(whole, error);
    for (uint32_t number = 1; ok && number <= whole->job->steps->len; number++) {
        g_autoptr(hd_recording) step = hd_recording_of_step(whole, number);
        ok = advise_step(step, error);
        hd_verdict own = hd_job_step_at(whole->job, number)->verdict = step->job->verdict;
        hd_verdict *all = &whole->job->verdict;
        all->basis = MAX(all->basis, own.basis);
        all->ruled_out = own.ruled_out & (number == 1 ? own.ruled_out : all->ruled_out);
    }
    hd_findings_sort(whole->job->findings);
    return ok;
}
