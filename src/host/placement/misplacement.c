#include "host/placement/misplacement.h"

#include "core/base/attributes.h"
#include "host/placement/crowds.h"

#include <math.h>
#include <string.h>

/* A fault is told if its cure would save this much, or else if the threads waited for this share of
 * their time. Other processes come and go, so they must have cost more. */
#define LEAST_SAVING_SHARE 0.1
#define LEAST_SAVING_NS (100.0 * HD_MILLISECOND)
#define LEAST_WAITED_SHARE 0.25
#define NOISE_FACTOR 1.5
/* Shorter waits are noise, or the spinning of a pool that has just started. */
#define LEAST_WAITED_NS (250.0 * HD_MILLISECOND)
/* A smaller saving lies within the error of its estimate. */
#define LEAST_PROMISED_SHARE 0.05
#define NOTABLE_WAIT_SHARE 0.05

#define LEAST_SPARE_SHARE 0.5 /* of a processor that is bound to nothing */
#define LEAST_ACTIVE_SHARE 0.5
#define LEAST_RUN_NS (300.0 * HD_MILLISECOND)
/* The kernel may take a moment to spread new threads. */
#define LEAST_STACKED_NS (2.0 * HD_SECOND)
#define FEW_IDLE_DIVISOR 4

/* The threads that one fault concerns. */
typedef struct {
    const hd_crowding *crowding;
    bool *has_crowd; /* by index */
    hd_evidence evidence;
    double wanted_ns, spin_ns, work_ns, openmp_ns;
    double runtime_ns;
} suspicion;

static suspicion suspicion_of(const hd_crowding *crowding)
{
    return (suspicion){.crowding = crowding, .has_crowd = g_new0(bool, crowding->crowds->len + 1)};
}

static void suspicion_clear(suspicion *fault)
{
    g_free(fault->has_crowd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(suspicion, suspicion_clear)

static void include_crowd(suspicion *fault, guint index, double waited_ns)
{
    const hd_crowd *crowd = HD_CROWD_OF(fault->crowding, index);
    fault->has_crowd[index] = true;
    fault->wanted_ns += crowd->wanted_ns;
    fault->evidence.waited_ns += waited_ns;
    hd_mask_add_all(&fault->evidence.processors, &crowd->allowed);
}

static bool concerns(const suspicion *fault, guint thread)
{
    const hd_crowd *crowd = fault->crowding->crowd_of[thread];
    return crowd && fault->has_crowd[crowd - HD_CROWD_OF(fault->crowding, 0)];
}

static uint32_t whole(double count)
{
    return (uint32_t)CLAMP(lround(count), 1, INT32_MAX);
}

/* Finds the library that made the most threads, by a vote in which each other one cancels one. */
static void vote(hd_evidence *evidence, const hd_placed_thread *thread, uint32_t *lead)
{
    evidence->pools |= 1U << hd_pool_kind_of(thread->library);
    if (*lead == 0)
        g_strlcpy(evidence->library, thread->library, sizeof evidence->library);
    *lead = strcmp(evidence->library, thread->library) == 0 ? *lead + 1 : *lead - 1;
}

static hd_binder binder_of(const hd_placed_process *process, bool has_moved, bool is_alone)
{
    hd_openmp_binding binding = process->settings.openmp_binding;
    /* Each process spreads its threads from its first processor on, unaware of the others. */
    if (binding == HD_OPENMP_CONFINED || (binding == HD_OPENMP_SPREAD && !is_alone))
        return HD_BOUND_BY_OPENMP;
    return has_moved && binding == HD_OPENMP_UNBOUND ? HD_BOUND_BY_PROGRAM : HD_BOUND_BEFORE_START;
}

/* Fills in all that follows from the chosen crowds. False if there are none. */
static bool describe(suspicion *fault)
{
    const hd_crowding *crowding = fault->crowding;
    const hd_host *host = crowding->host;
    hd_evidence *evidence = &fault->evidence;
    const hd_placed_process *example = NULL;
    double threads = 0, processes = 0, edge_ns = 0;
    bool has_moved = false;
    uint32_t lead = 0;
    for (guint p = 0; fault->wanted_ns > 0 && p < host->processes->len; p++) {
        const hd_placed_process *process = HD_PROCESS_OF(host, p);
        uint32_t own = 0;
        for (guint t = process->first_thread; t < process->first_thread + process->threads; t++) {
            const hd_placed_thread *thread = HD_THREAD_OF(host, t);
            if (!concerns(fault, t))
                continue;
            own++;
            fault->work_ns += (double)thread->work_ns;
            fault->spin_ns += (double)thread->spin_ns;
            fault->openmp_ns += (double)thread->openmp_ns;
            has_moved |= !hd_masks_are_equal(&thread->allowed, &process->allowed_at_start);
            if (thread->number > 0)
                vote(evidence, thread, &lead);
        }
        if (!own)
            continue;
        example = example ? example : process;
        threads += own * hd_presence_of(crowding, process);
        processes += hd_presence_of(crowding, process);
        evidence->most_threads = MAX(evidence->most_threads, own);
        fault->runtime_ns = MAX(fault->runtime_ns, (double)process->runtime_ns);
        edge_ns = MAX(edge_ns,
                      (double)(process->end_ns - process->start_ns) - (double)process->runtime_ns);
    }
    if (!example)
        return false;
    fault->runtime_ns = MAX(fault->runtime_ns, crowding->span_ns - edge_ns);
    g_strlcpy(evidence->host, host->name, sizeof evidence->host);
    evidence->launcher = example->launcher;
    evidence->settings = example->settings;
    evidence->threads = whole(threads);
    evidence->processes = whole(processes);
    evidence->binder = binder_of(example, has_moved, evidence->processes == 1);
    evidence->available = host->facts.available;
    evidence->waited_share = evidence->waited_ns / fault->wanted_ns;
    return true;
}

/* With that many processors, the run still takes as long as its busiest thread, and as its work
 * spread over them. No cure saves more than the threads waited. */
static double saving_with(const suspicion *fault, double processors)
{
    const hd_host *host = fault->crowding->host;
    double least_ns = fault->work_ns / MAX(processors, 1);
    for (guint p = 0; p < host->processes->len; p++) {
        const hd_placed_process *process = HD_PROCESS_OF(host, p);
        bool is_busy = false;
        for (uint32_t t = 0; t < process->threads; t++)
            is_busy |= fault->crowding->crowd_of[process->first_thread + t] != NULL;
        least_ns = MAX(least_ns, is_busy ? (double)process->busiest_own_ns : 0);
    }
    return CLAMP(fault->runtime_ns - least_ns, 0, fault->evidence.waited_ns);
}

/* Threads that also crowd one another go on doing so, and gain only the time that was withheld. */
static double saving_without(const suspicion *fault, double withheld_share)
{
    double saving_ns = saving_with(fault, hd_mask_count(&fault->evidence.processors));
    for (guint i = 0; i < fault->crowding->crowds->len; i++) {
        const hd_crowd *crowd = HD_CROWD_OF(fault->crowding, i);
        if (fault->has_crowd[i] && crowd->crowded_ns > LEAST_SAVING_SHARE * crowd->queued_ns)
            return MIN(saving_ns, withheld_share * fault->runtime_ns);
    }
    return saving_ns;
}

static void add_fault(hd_misplacements *found, hd_misplacement_kind kind, const suspicion *fault)
{
    const hd_host *host = fault->crowding->host;
    hd_misplacement *all = &found->kinds[kind];
    hd_evidence evidence = fault->evidence;
    if (evidence.saving_ns < LEAST_PROMISED_SHARE * fault->runtime_ns)
        evidence.saving_ns = 0;
    if (!all->hosts || evidence.saving_ns > all->worst.saving_ns ||
        (all->worst.saving_ns <= 0 && evidence.waited_ns > all->worst.waited_ns))
        all->worst = evidence;
    all->hosts++;
    all->waited_ns += evidence.waited_ns;
    for (guint t = 0; t < host->threads->len; t++) {
        if (concerns(fault, t))
            hd_rank_set_add(all->ranks, HD_PROCESS_OF(host, HD_THREAD_OF(host, t)->process)->rank);
    }
}

static void add_if_costly(hd_misplacements *found, hd_misplacement_kind kind,
                          const suspicion *fault)
{
    const hd_evidence *evidence = &fault->evidence;
    double factor = kind == HD_MISPLACED_OTHER_PROCESS ? NOISE_FACTOR : 1;
    bool saves = evidence->saving_ns >=
                 factor * MAX(LEAST_SAVING_SHARE * fault->runtime_ns, LEAST_SAVING_NS);
    bool is_starved =
        evidence->waited_share >= LEAST_WAITED_SHARE && fault->runtime_ns >= LEAST_RUN_NS;
    if (evidence->waited_ns >= LEAST_WAITED_NS && (saves || is_starved))
        add_fault(found, kind, fault);
}

static void judge_quota(hd_misplacements *found, const hd_crowding *crowding)
{
    g_auto(suspicion) fault = suspicion_of(crowding);
    for (guint i = 0; i < crowding->crowds->len; i++) {
        if (HD_CROWD_OF(crowding, i)->throttled_ns > 0)
            include_crowd(&fault, i, HD_CROWD_OF(crowding, i)->throttled_ns);
    }
    if (!describe(&fault))
        return;
    const hd_host_record *facts = &crowding->host->facts;
    fault.evidence.quota = (double)facts->quota_us / (double)facts->period_us;
    fault.evidence.throttled_share = MIN(
        (double)facts->throttling.throttled_periods / (double)MAX(facts->throttling.periods, 1), 1);
    double processors = MIN(fault.evidence.threads, hd_mask_count(&fault.evidence.processors));
    fault.evidence.saving_ns =
        saving_without(&fault, (double)facts->throttling.throttled_ns /
                                   (processors * (double)MAX(facts->watched_ns, 1)));
    add_if_costly(found, HD_MISPLACED_QUOTA, &fault);
}

/* Returns how many processors' worth of time stood idle outside `taken`. Where the load is unknown,
 * a processor passes for idle if no busy thread may use it, but is not listed. */
static double find_spare(const hd_crowding *crowding, const hd_processor_mask *taken,
                         hd_processor_mask *spare)
{
    hd_processor_mask others = crowding->host->facts.available;
    hd_mask_remove_all(&others, crowding->knows_load ? taken : &crowding->allowed);
    if (!crowding->knows_load)
        return hd_mask_count(&others);
    double idle = 0;
    HD_EACH_PROCESSOR(processor, &others) {
        double share = hd_idle_share(crowding->host, processor);
        if (share >= LEAST_SPARE_SHARE) {
            hd_mask_add(spare, processor);
            idle += share;
        }
    }
    return idle;
}

/* With fewer threads, what a process's first thread does beyond its others is still done alone. */
static double time_with_fewer_threads(const suspicion *fault, uint32_t threads_each)
{
    const hd_host *host = fault->crowding->host;
    double longest_ns = 0;
    for (guint p = 0; p < host->processes->len; p++) {
        const hd_placed_process *process = HD_PROCESS_OF(host, p);
        double first_ns = 0, next_ns = 0, all_ns = 0;
        for (guint t = process->first_thread; t < process->first_thread + process->threads; t++) {
            double work_ns = (double)HD_THREAD_OF(host, t)->work_ns;
            all_ns += work_ns;
            first_ns += HD_THREAD_OF(host, t)->number == 0 ? work_ns : 0;
            next_ns = MAX(next_ns, HD_THREAD_OF(host, t)->number == 0 ? 0 : work_ns);
        }
        double serial_ns = MAX(first_ns - next_ns, 0);
        longest_ns = MAX(longest_ns, serial_ns + (all_ns - serial_ns) / threads_each);
    }
    return longest_ns;
}

/* Fewer threads do the same work on the same processors, so they save only what spinning took. */
static void judge_oversubscription(hd_misplacements *found, const hd_crowding *crowding)
{
    g_auto(suspicion) fault = suspicion_of(crowding);
    for (guint i = 0; i < crowding->crowds->len; i++)
        include_crowd(&fault, i, HD_CROWD_OF(crowding, i)->crowded_ns);
    if (!describe(&fault))
        return;
    uint32_t processors = hd_mask_count(&fault.evidence.processors);
    double least_ns =
        time_with_fewer_threads(&fault, MAX(processors / fault.evidence.processes, 1));
    fault.evidence.saving_ns = MIN(MIN(saving_with(&fault, processors), fault.spin_ns / processors),
                                   fault.runtime_ns - least_ns);
    add_if_costly(found, HD_MISPLACED_OVERSUBSCRIBED, &fault);
}

/* Returns whether any threads outnumbered their processors. */
static bool judge_crowding(hd_misplacements *found, const hd_crowding *crowding)
{
    g_auto(suspicion) fault = suspicion_of(crowding);
    for (guint i = 0; i < crowding->crowds->len; i++) {
        if (HD_CROWD_OF(crowding, i)->crowded_ns > 0)
            include_crowd(&fault, i, HD_CROWD_OF(crowding, i)->crowded_ns);
    }
    if (!describe(&fault))
        return false;
    hd_evidence *evidence = &fault.evidence;
    double spare = find_spare(crowding, &evidence->processors, &evidence->spare);
    bool would_fit = crowding->threads < hd_mask_count(&crowding->allowed) + 0.5;
    if (spare <= 0 && !would_fit) {
        judge_oversubscription(found, crowding);
        return true;
    }
    evidence->saving_ns = saving_with(
        &fault, would_fit ? evidence->threads : hd_mask_count(&evidence->processors) + spare);
    add_if_costly(found, HD_MISPLACED_SHARED, &fault);
    return true;
}

/* A kernel does not move threads between isolated processors, so unbound ones may stay on one. */
static void judge_stacking(hd_misplacements *found, const hd_crowding *crowding)
{
    g_auto(suspicion) fault = suspicion_of(crowding);
    hd_processor_mask used = {0};
    for (guint i = 0; crowding->span_ns >= LEAST_STACKED_NS && i < crowding->crowds->len; i++) {
        const hd_crowd *crowd = HD_CROWD_OF(crowding, i);
        uint32_t count = hd_mask_count(&crowd->used);
        if (count && crowd->threads > count + 0.5 && count < crowd->processors) {
            include_crowd(&fault, i, crowd->queued_ns - crowd->throttled_ns - crowd->displaced_ns);
            hd_mask_add_all(&used, &crowd->used);
        }
    }
    if (!crowding->knows_load || !describe(&fault))
        return;
    hd_evidence *evidence = &fault.evidence;
    double spare = find_spare(crowding, &used, &evidence->spare);
    evidence->processors = used;
    evidence->binder = HD_BOUND_BY_NOBODY;
    evidence->saving_ns = saving_with(&fault, hd_mask_count(&used) + spare);
    if (spare > 0 && evidence->waited_share >= LEAST_WAITED_SHARE)
        add_if_costly(found, HD_MISPLACED_SHARED, &fault);
}

static uint32_t count_cores(const hd_host *host, const hd_processor_mask *processors)
{
    hd_processor_mask cores = hd_cores_of(host, processors);
    return hd_mask_count(&cores);
}

static bool is_active(const suspicion *fault)
{
    return fault->runtime_ns >= LEAST_RUN_NS &&
           fault->work_ns >= LEAST_ACTIVE_SHARE * fault->runtime_ns * fault->evidence.threads;
}

/* Threads on SMT siblings never wait, but share one core's units. What that costs is unknown. */
static bool judge_siblings(hd_misplacements *found, const hd_crowding *crowding)
{
    g_auto(suspicion) fault = suspicion_of(crowding);
    for (guint i = 0; i < crowding->crowds->len; i++)
        include_crowd(&fault, i, 0);
    hd_evidence *evidence = &fault.evidence;
    uint32_t cores = count_cores(crowding->host, &evidence->processors);
    if (cores == hd_mask_count(&evidence->processors) || !describe(&fault) || !is_active(&fault))
        return false;
    evidence->spare = hd_idle_cores(crowding->host);
    hd_mask_remove_all(&evidence->spare, &evidence->processors);
    evidence->are_siblings = true;
    if (evidence->threads < 2 * cores ||
        cores + count_cores(crowding->host, &evidence->spare) < evidence->threads)
        return false;
    add_fault(found, HD_MISPLACED_SHARED, &fault);
    return true;
}

/* A process that merely passed by has had little time. */
static hd_neighbour busiest_neighbour(const hd_host *host, const hd_processor_mask *processors,
                                      double foreign_ns)
{
    hd_neighbour busiest = {0};
    for (guint i = 0; i < host->neighbours->len; i++) {
        const hd_neighbour *neighbour = &g_array_index(host->neighbours, hd_neighbour, i);
        if (hd_mask_has(processors, neighbour->processor) && neighbour->cpu_ns > busiest.cpu_ns &&
            (double)neighbour->cpu_ns >= LEAST_SAVING_SHARE * foreign_ns)
            busiest = *neighbour;
    }
    return busiest;
}

static void judge_other_processes(hd_misplacements *found, const hd_crowding *crowding)
{
    g_auto(suspicion) fault = suspicion_of(crowding);
    double foreign_ns = 0, stolen_ns = 0, processors = 0;
    for (guint i = 0; i < crowding->crowds->len; i++) {
        const hd_crowd *crowd = HD_CROWD_OF(crowding, i);
        if (crowd->displaced_ns <= 0)
            continue;
        include_crowd(&fault, i, crowd->displaced_ns);
        foreign_ns += crowd->foreign_ns;
        stolen_ns += crowd->stolen_ns;
        processors += crowd->processors;
    }
    if (!describe(&fault))
        return;
    hd_evidence *evidence = &fault.evidence;
    find_spare(crowding, &crowding->allowed, &evidence->spare);
    evidence->foreign_share = foreign_ns / (processors * crowding->span_ns);
    evidence->is_stolen = stolen_ns > foreign_ns / 2;
    evidence->neighbour = busiest_neighbour(crowding->host, &evidence->processors, foreign_ns);
    evidence->saving_ns = saving_without(&fault, evidence->foreign_share);
    add_if_costly(found, HD_MISPLACED_OTHER_PROCESS, &fault);
}

/* Slurm counts SMT siblings as processors. 0 outside its jobs. */
static uint32_t allotted_cores(const hd_host *host, const hd_evidence *evidence)
{
    const hd_placement_settings *settings = &evidence->settings;
    uint64_t processors = evidence->launcher == HD_LAUNCHER_SLURM && settings->for_task
                              ? (uint64_t)settings->for_task * evidence->processes
                              : settings->for_host;
    return (uint32_t)(MIN(processors, HD_PROCESSORS_MAX) * count_cores(host, &host->facts.online) /
                      MAX(hd_mask_count(&host->facts.online), 1));
}

/* Idle cores alone are no fault. The job must have asked for them, or have parallel regions that a
 * setting or a binding left with one thread. */
static void judge_unused(hd_misplacements *found, const hd_crowding *crowding)
{
    const hd_host *host = crowding->host;
    g_auto(suspicion) fault = suspicion_of(crowding);
    for (guint i = 0; i < crowding->crowds->len; i++)
        include_crowd(&fault, i, 0);
    if (!describe(&fault) || !is_active(&fault) || hd_host_is_throttled(host))
        return;
    hd_evidence *evidence = &fault.evidence;
    uint32_t allotted = allotted_cores(host, evidence);
    uint32_t available = count_cores(host, &host->facts.available);
    if (host->facts.quota_us && host->facts.period_us)
        available = (uint32_t)MIN(available, host->facts.quota_us / host->facts.period_us);
    evidence->is_allotted = allotted > 0;
    evidence->cores = allotted ? MIN(allotted, available) : available;

    uint32_t wanted = evidence->settings.openmp_threads;
    bool is_bound = hd_mask_count(&evidence->processors) <= evidence->processes;
    bool has_teams_of_one = fault.openmp_ns >= LEAST_ACTIVE_SHARE * fault.work_ns &&
                            (wanted == 1 || (wanted == 0 && is_bound));
    evidence->pools |= has_teams_of_one ? 1U << HD_POOL_OPENMP : 0;
    evidence->spare = hd_idle_cores(host);

    /* An unbound thread moves about, so no one core need look idle. */
    double idle = 0;
    HD_EACH_PROCESSOR(processor, &host->facts.available)
        idle += hd_idle_share(host, processor);
    double idle_cores =
        count_cores(host, &host->facts.available) - (hd_mask_count(&host->facts.available) - idle);
    uint32_t used = MAX(evidence->threads, whole(crowding->cpu_ns / crowding->span_ns));
    if ((allotted || has_teams_of_one) && crowding->knows_load && 2 * used <= evidence->cores &&
        idle_cores >= LEAST_ACTIVE_SHARE * (evidence->cores - used))
        add_fault(found, HD_MISPLACED_UNUSED, &fault);
}

static bool has_waited(const hd_host *host)
{
    double least_ns = NOTABLE_WAIT_SHARE * (double)hd_host_span_ns(host);
    for (guint i = 0; i < host->threads->len; i++) {
        if ((double)HD_THREAD_OF(host, i)->queued_ns > least_ns)
            return true;
    }
    return false;
}

bool hd_host_is_suspect(const hd_host *host)
{
    double taken = 0;
    HD_EACH_PROCESSOR(processor, &host->facts.available)
        taken += 1 - hd_idle_share(host, processor);
    double cores = count_cores(host, &host->facts.available);
    return has_waited(host) || !hd_host_knows_load(host) ||
           cores - taken >= cores / FEW_IDLE_DIVISOR;
}

void hd_misplacements_add(hd_misplacements *found, const hd_host *host)
{
    g_auto(hd_crowding) crowding = hd_crowding_of(host);
    found->has_doubts |= has_waited(host) || !crowding.knows_load;
    judge_quota(found, &crowding);
    judge_other_processes(found, &crowding);
    if (judge_crowding(found, &crowding) || judge_siblings(found, &crowding))
        return;
    judge_stacking(found, &crowding);
    judge_unused(found, &crowding);
}

hd_misplacements *hd_misplacements_new(void)
{
    hd_misplacements *found = g_new0(hd_misplacements, 1);
    for (int kind = 0; kind < HD_MISPLACEMENTS; kind++)
        found->kinds[kind].ranks = hd_rank_set_new();
    return found;
}

void hd_misplacements_free(hd_misplacements *found)
{
    for (int kind = 0; kind < HD_MISPLACEMENTS; kind++)
        g_array_unref(found->kinds[kind].ranks);
    g_free(found);
}
