#include "core/tally/ledger.h"

#include "core/base/attributes.h"

/* Below this a gap is the clocks' noise, and not worth a system call. */
#define GAP_WORTH_ASKING_NS 10000
#define PUNCTUAL_WITHIN_NS 15000
#define KERNEL_CREDIT_TICKS 16
#define MOST_KERNEL_OWED_NS (16 * HD_MILLISECOND)
/* Each sighting also pays this fraction of what earlier ones left over. */
#define ARREARS_DIVISOR 16
#define MOST_INTERVALS_OWED 16
#define QUEUEING_WORTH_EXPLAINING_NS HD_MILLISECOND
/* Even an idle processor takes a while to wake. That is part of the sleep. */
#define USUAL_WAKING_NS (200 * HD_MICROSECOND)
#define WAITS_REMEMBERED 256
/* A thread yields if it waits this many times as long as it runs, in this many turns. */
#define YIELDING_RATIO 20
#define YIELDING_TURNS 3
#define YIELD_CPU_NS HD_MICROSECOND

static void note_reading(hd_ledger *ledger, uint64_t wall_ns, uint64_t cpu_ns)
{
    ledger->seen_wall_ns = ledger->counted_wall_ns = wall_ns;
    ledger->seen_cpu_ns = cpu_ns;
}

void hd_ledger_reset(hd_ledger *ledger, uint64_t wall_ns, uint64_t cpu_ns)
{
    *ledger = (hd_ledger){.switches = ledger->switches};
    ledger->queueing.is_stale = true;
    note_reading(ledger, wall_ns, cpu_ns);
}

void hd_ledger_skip(hd_ledger *ledger, uint64_t wall_ns, uint64_t cpu_ns)
{
    ledger->queueing.is_stale = true;
    note_reading(ledger, wall_ns, cpu_ns);
}

void hd_ledger_advance(hd_ledger *ledger, uint64_t wall_ns, uint64_t cpu_ns)
{
    if (wall_ns < ledger->counted_wall_ns || cpu_ns < ledger->seen_cpu_ns)
        return;
    uint64_t on = cpu_ns - ledger->seen_cpu_ns, confirmed = HD_MIN(on, ledger->advanced_ns);
    int64_t off = (int64_t)(wall_ns - ledger->seen_wall_ns) - (int64_t)on;
    ledger->advanced_ns -= confirmed;
    ledger->cpu_owed_ns += on - confirmed;
    ledger->off_owed_ns += off;
    ledger->off_lately_ns += off;
    note_reading(ledger, wall_ns, cpu_ns);
}

/* Did the last reading find less processor time than punctual ticks had given? A hypervisor or
 * interrupts may take some in every period, and only a tick that reads the clock pays it back. */
static bool is_ahead_of_clock(const hd_ledger *ledger)
{
    return ledger->advanced_ns > ledger->counted_wall_ns - ledger->seen_wall_ns;
}

bool hd_ledger_advance_by_tick(hd_ledger *ledger, uint64_t wall_ns, uint64_t period_ns)
{
    uint64_t due_ns = ledger->last_tick_ns + period_ns;
    ledger->last_tick_ns = wall_ns;
    if (wall_ns > due_ns + PUNCTUAL_WITHIN_NS || wall_ns + PUNCTUAL_WITHIN_NS < due_ns ||
        wall_ns < ledger->counted_wall_ns || is_ahead_of_clock(ledger))
        return false;
    ledger->advanced_ns += wall_ns - ledger->counted_wall_ns;
    ledger->cpu_owed_ns += wall_ns - ledger->counted_wall_ns;
    ledger->counted_wall_ns = wall_ns;
    return true;
}

static uint64_t take_off_time(hd_ledger *ledger, int64_t wanted_ns)
{
    int64_t taken = HD_MAX(HD_MIN(wanted_ns, ledger->off_owed_ns), 0);
    ledger->off_owed_ns -= taken;
    ledger->off_lately_ns = 0;
    return (uint64_t)taken;
}

static uint64_t take(uint64_t *owed_ns, uint64_t wanted_ns)
{
    uint64_t taken_ns = HD_MIN(*owed_ns, wanted_ns);
    *owed_ns -= taken_ns;
    return taken_ns;
}

/* Takes time that the kernel counts as waiting for a processor, so that it is not taken twice. */
static uint64_t take_queued_time(hd_ledger *ledger, int64_t wanted_ns)
{
    int64_t lately_ns = ledger->off_lately_ns, taken_ns = (int64_t)take_off_time(ledger, wanted_ns);
    ledger->off_lately_ns = HD_MAX(lately_ns - taken_ns, 0);
    ledger->queueing.unexplained_ns -= taken_ns;
    return (uint64_t)taken_ns;
}

static void remember(hd_wait_history *history, uint64_t time_ns, uint64_t count)
{
    *history = (hd_wait_history){history->time_ns + time_ns, history->count + count};
    while (history->count > WAITS_REMEMBERED)
        *history = (hd_wait_history){history->time_ns / 2, history->count / 2};
}

static uint64_t take_preempted_time(hd_ledger *ledger, hd_switches (*switches)(void))
{
    uint64_t known_ns = take(&ledger->preempted_owed_ns, UINT64_MAX), lately_ns = 0;
    if (ledger->off_lately_ns < GAP_WORTH_ASKING_NS)
        return known_ns;
    hd_switches before = ledger->switches;
    ledger->switches = switches();
    if (ledger->switches.sleeps == before.sleeps) {
        uint64_t count = ledger->switches.preemptions - before.preemptions;
        lately_ns = take_queued_time(ledger, ledger->off_lately_ns);
        uint64_t *explained = &ledger->queueing.explained.preemptions;
        count = HD_MIN(count, ledger->switches.preemptions -
                                  HD_MIN(*explained, ledger->switches.preemptions));
        *explained += count;
        if (count > 0)
            remember(&ledger->queueing.after_preemption, lately_ns, count);
    }
    ledger->off_lately_ns = 0;
    return known_ns + lately_ns;
}

static hd_weight claim_all_cpu(hd_ledger *ledger)
{
    uint64_t cpu_ns = ledger->cpu_owed_ns + ledger->kernel_owed_ns;
    ledger->cpu_owed_ns = ledger->kernel_owed_ns = 0;
    return (hd_weight){.time_ns = cpu_ns, .cpu_ns = cpu_ns};
}

hd_weight hd_ledger_claim_all_running(hd_ledger *ledger)
{
    hd_weight weight = claim_all_cpu(ledger);
    weight.time_ns +=
        take(&ledger->preempted_owed_ns, UINT64_MAX) + take(&ledger->yielded_owed_ns, UINT64_MAX);
    return weight;
}

hd_weight hd_ledger_claim_user(hd_ledger *ledger, uint64_t period_ns, hd_switches (*switches)(void))
{
    /* Where the kernel is rarely seen, its time cannot wait for a sighting and stays nearby. */
    hd_weight weight = claim_all_cpu(ledger);
    if (ledger->kernel_credit > 0 && weight.cpu_ns > period_ns) {
        ledger->kernel_owed_ns = weight.cpu_ns - period_ns;
        weight = (hd_weight){.time_ns = period_ns, .cpu_ns = period_ns};
    }
    weight.time_ns += take_preempted_time(ledger, switches);
    return weight;
}

hd_weight hd_ledger_claim_kernel(hd_ledger *ledger, uint64_t period_ns,
                                 hd_switches (*switches)(void))
{
    ledger->kernel_credit = KERNEL_CREDIT_TICKS;
    uint64_t begun_ns = ledger->cpu_owed_ns % period_ns; /* the precise clock's current period */
    if (ledger->kernel_owed_ns + ledger->cpu_owed_ns - begun_ns < period_ns / 2)
        return (hd_weight){0};
    ledger->cpu_owed_ns -= begun_ns;
    hd_weight weight = claim_all_cpu(ledger);
    ledger->cpu_owed_ns = begun_ns;
    weight.kernel_ns = weight.cpu_ns;
    weight.time_ns += take_preempted_time(ledger, switches);
    return weight;
}

void hd_ledger_note_no_kernel(hd_ledger *ledger)
{
    ledger->kernel_credit -= ledger->kernel_credit > 0;
}

hd_weight hd_ledger_claim_overdue_kernel(hd_ledger *ledger)
{
    uint64_t ns = ledger->kernel_owed_ns > MOST_KERNEL_OWED_NS
                      ? take(&ledger->kernel_owed_ns, UINT64_MAX)
                      : 0;
    return (hd_weight){ns, ns, ns};
}

hd_weight hd_ledger_claim_cpu(hd_ledger *ledger, uint64_t cpu_ns)
{
    uint64_t owed_ns = ledger->cpu_owed_ns, taken_ns = take(&ledger->cpu_owed_ns, cpu_ns);
    double share = taken_ns ? (double)taken_ns / (double)owed_ns : 0;
    uint64_t preempted_ns = (uint64_t)(share * (double)ledger->preempted_owed_ns);
    return (hd_weight){.time_ns = taken_ns + take(&ledger->preempted_owed_ns, preempted_ns),
                       .cpu_ns = taken_ns};
}

hd_weight hd_ledger_claim_dropped(hd_ledger *ledger, uint64_t period_ns, bool ticked)
{
    uint64_t owed_ns = ledger->cpu_owed_ns;
    uint64_t periods = (owed_ns - (ticked ? HD_MIN(owed_ns, period_ns / 2) : 0)) / period_ns;
    hd_weight weight = hd_ledger_claim_cpu(ledger, periods * period_ns);
    weight.kernel_ns = weight.cpu_ns;
    return weight;
}

hd_weight hd_ledger_claim_yielded(hd_ledger *ledger, uint64_t yielded_ns, uint64_t period_ns)
{
    ledger->yielded_owed_ns +=
        take_queued_time(ledger, HD_MIN((int64_t)yielded_ns, ledger->off_lately_ns));
    ledger->switches.preemptions++;
    ledger->queueing.explained.preemptions++;
    if (ledger->yielded_owed_ns < period_ns)
        return (hd_weight){0};
    /* A charge with no time on a processor would pass for a sleep. */
    uint64_t cpu_ns = take(&ledger->cpu_owed_ns, YIELD_CPU_NS);
    return (hd_weight){cpu_ns + take(&ledger->yielded_owed_ns, UINT64_MAX), cpu_ns, cpu_ns};
}

hd_weight hd_ledger_claim_lacking(hd_ledger *ledger, uint64_t lacking_ns, uint64_t period_ns)
{
    uint64_t off_ns = take(&ledger->yielded_owed_ns, lacking_ns), cpu_ns = 0, kernel_ns = 0;
    off_ns += take(&ledger->preempted_owed_ns, lacking_ns - off_ns);
    off_ns += take_queued_time(ledger, (int64_t)(lacking_ns - off_ns));
    if (lacking_ns - off_ns > period_ns) {
        cpu_ns = kernel_ns = take(&ledger->kernel_owed_ns, lacking_ns - off_ns);
        cpu_ns += take(&ledger->cpu_owed_ns, lacking_ns - off_ns - cpu_ns);
    }
    return (hd_weight){off_ns + cpu_ns, cpu_ns, kernel_ns};
}

bool hd_ledger_note_queued(hd_ledger *ledger, uint64_t queued_ns)
{
    hd_queueing *queueing = &ledger->queueing;
    uint64_t more_ns = queueing->is_stale ? 0 : queued_ns - HD_MIN(queueing->seen_ns, queued_ns);
    uint64_t ran_ns = ledger->seen_cpu_ns - queueing->seen_at_cpu_ns;
    queueing->barely_ran = ran_ns * YIELDING_RATIO < more_ns;
    queueing->is_stale = false;
    queueing->seen_ns = queued_ns;
    queueing->seen_at_cpu_ns = ledger->seen_cpu_ns;
    /* Samples also claim what a hypervisor took, which the kernel never counts here. */
    queueing->unexplained_ns = HD_MAX(queueing->unexplained_ns + (int64_t)more_ns, 0);
    return queueing->unexplained_ns >= (int64_t)QUEUEING_WORTH_EXPLAINING_NS;
}

/* How long `count` more waits would take. One imagined wait keeps either kind possible. */
static double expected_ns(const hd_wait_history *history, uint64_t count)
{
    return (double)count * (double)(history->time_ns + HD_MILLISECOND) /
           (double)(history->count + 1);
}

/* The kernel has one count for both kinds of wait. It is divided as their usual lengths suggest. */
static uint64_t part_after_sleeps(hd_queueing *queueing, uint64_t queued_ns, hd_switches fresh)
{
    double woken = expected_ns(&queueing->after_sleep, fresh.sleeps);
    double preempted = expected_ns(&queueing->after_preemption, fresh.preemptions);
    uint64_t part_ns =
        fresh.sleeps ? (uint64_t)((double)queued_ns * (woken / (woken + preempted))) : 0;
    part_ns = HD_MIN(part_ns, queued_ns);
    remember(&queueing->after_sleep, part_ns, fresh.sleeps);
    if (fresh.preemptions > 0)
        remember(&queueing->after_preemption, queued_ns - part_ns, fresh.preemptions);
    return part_ns;
}

hd_queued_time hd_ledger_explain_queued(hd_ledger *ledger, hd_switches switches, bool may_claim)
{
    hd_queueing *queueing = &ledger->queueing;
    hd_switches fresh = {switches.sleeps - HD_MIN(queueing->explained.sleeps, switches.sleeps),
                         switches.preemptions -
                             HD_MIN(queueing->explained.preemptions, switches.preemptions)};
    bool may_yield = queueing->barely_ran && fresh.sleeps == 0;
    if (may_yield && fresh.preemptions < YIELDING_TURNS)
        return (hd_queued_time){0};
    uint64_t queued_ns = (uint64_t)queueing->unexplained_ns;
    hd_queued_time claimed = {0};
    if (!may_yield) {
        uint64_t woken_ns = part_after_sleeps(queueing, queued_ns, fresh);
        ledger->preempted_owed_ns += take_queued_time(ledger, (int64_t)(queued_ns - woken_ns));
        if (may_claim && woken_ns > fresh.sleeps * USUAL_WAKING_NS)
            claimed.woken_ns = take_queued_time(ledger, (int64_t)woken_ns);
    } else if (may_claim) {
        claimed.yielding_ns = take_queued_time(ledger, (int64_t)queued_ns);
    }
    queueing->explained = switches;
    queueing->unexplained_ns = 0;
    return claimed;
}

hd_weight hd_ledger_claim_preempted(hd_ledger *ledger, hd_switches (*switches)(void))
{
    return (hd_weight){.time_ns = take_preempted_time(ledger, switches)};
}

hd_weight hd_ledger_claim_runnable(hd_ledger *ledger, uint64_t interval_ns)
{
    hd_weight weight = claim_all_cpu(ledger);
    ledger->runnable_ns += (int64_t)interval_ns - (int64_t)weight.cpu_ns;
    weight.time_ns += take_off_time(ledger, ledger->runnable_ns);
    ledger->runnable_ns = HD_MIN(ledger->runnable_ns, 0);
    return weight;
}

/* One interval a sighting is fair to short sleeps, which are seen rarely but then count for much.
 * Giving each all that is owed would hand their time to the long sleeps around them. */
hd_weight hd_ledger_claim_blocked(hd_ledger *ledger, uint64_t interval_ns)
{
    int64_t arrears = HD_MAX(ledger->off_owed_ns - (int64_t)interval_ns, 0);
    return (hd_weight){.time_ns =
                           take_off_time(ledger, (int64_t)interval_ns + arrears / ARREARS_DIVISOR)};
}

void hd_ledger_give_back_blocked(hd_ledger *ledger, uint64_t time_ns)
{
    ledger->off_owed_ns += (int64_t)time_ns;
}

hd_weight hd_ledger_claim_still_blocked(hd_ledger *ledger)
{
    return (hd_weight){.time_ns = take_off_time(ledger, ledger->off_lately_ns)};
}

hd_weight hd_ledger_claim_unseen(hd_ledger *ledger, uint64_t interval_ns)
{
    int64_t old_ns = ledger->off_owed_ns - HD_MAX(ledger->off_lately_ns, 0);
    if (old_ns <= (int64_t)(MOST_INTERVALS_OWED * interval_ns))
        return (hd_weight){0};
    ledger->off_owed_ns -= old_ns;
    return (hd_weight){.time_ns = (uint64_t)old_ns};
}

hd_weight hd_ledger_claim_all_blocked(hd_ledger *ledger)
{
    return (hd_weight){.time_ns = take_off_time(ledger, INT64_MAX)};
}
