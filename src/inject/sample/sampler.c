/* Signal-safe. */
#include "inject/sample/sampler.h"

#include "core/os/clock.h"
#include "inject/runtime/process.h"
#include "inject/sample/metrics.h"
#include "inject/sample/pin.h"

#define FIRST_PERIOD_NS HD_MILLISECOND
#define LONGEST_PERIOD_NS (10 * HD_MILLISECOND)
#define SAMPLES_PER_HALVING 500

/* A thread with less off-processor time than this cannot have been asleep for long. */
#define SLEEP_WORTH_SEEING_NS (50 * HD_MICROSECOND)
/* More time than this, left over at the end, says that no tick got through. */
#define LONGEST_TAIL_NS (100 * HD_MILLISECOND)
/* A sleep that was seen more looks ago than this says nothing about later ones. */
#define LOOKS_A_SLEEP_LASTS 32
/* The slowest tick of any kernel, by which the coarse clock may be late. */
#define LONGEST_KERNEL_TICK_NS (10 * HD_MILLISECOND)

static int64_t rate;

void hd_sampler_configure(int64_t fixed_rate)
{
    rate = fixed_rate;
}

bool hd_sampler_is_on(void)
{
    return rate != 0;
}

uint64_t hd_sampler_period_ns(const hd_thread *thread)
{
    if (rate > 0)
        return HD_SECOND / (uint64_t)rate;
    uint64_t halvings = HD_MIN(thread->record->samples / SAMPLES_PER_HALVING, 8);
    uint64_t period_ns = HD_MIN(FIRST_PERIOD_NS << halvings, LONGEST_PERIOD_NS);
    /* Just off the round number, so as not to keep step with the program's own timers. */
    return period_ns - period_ns / 101;
}

void hd_sampler_charge(hd_thread *thread, hd_charge charge)
{
    if (charge.time_ns == 0 && charge.idle_ns == 0)
        return;
    HD_SERVICES_CALL(charge, thread, &charge);
    hd_place place = charge.place;
    uint32_t index =
        hd_totals_find(&thread->totals, hd_process_tree(), place.path, place.physical, place.state);
    hd_total_record *total = hd_totals_at(&thread->totals, index);
    for (int metric = 0; metric < HD_BASIC_METRICS; metric++)
        total->values[metric] += charge.values[metric];
    if (charge.kernel_ns > 0)
        hd_metric_charge(&hd_metric_kernel, thread, place, charge.kernel_ns);
    hd_bins_add(&thread->timeline, index, charge.time_ns, charge.cpu_ns,
                thread->ledger.counted_wall_ns);
}

static void charge_weight(hd_thread *thread, hd_place place, hd_weight weight, uint32_t samples)
{
    hd_sampler_charge(thread, (hd_charge){.place = place,
                                          .time_ns = weight.time_ns,
                                          .cpu_ns = weight.cpu_ns,
                                          .kernel_ns = weight.kernel_ns,
                                          .samples = samples});
}

static void charge_sample(hd_thread *thread, hd_place place, hd_weight weight, bool complete)
{
    charge_weight(thread, place, weight, 1);
    hd_thread_record *record = thread->record;
    record->samples++;
    record->complete += complete;
    record->last_path = place.path;
    record->last_state = place.state;
}

bool hd_sampler_read_clocks(hd_thread *thread, uint64_t now_ns)
{
    uint64_t cpu_ns;
    if (!hd_os_thread_cpu_ns(thread->tid, &cpu_ns))
        return false;
    hd_ledger_advance(&thread->ledger, now_ns, cpu_ns);
    if (thread->record->flags & HD_THREAD_MPI_HELPER)
        hd_ledger_claim_all_blocked(&thread->ledger);
    return true;
}

void hd_sampler_begin(hd_thread *self)
{
    uint64_t now_ns = hd_process_elapsed_ns(), cpu_ns = 0;
    hd_os_thread_cpu_ns(self->tid, &cpu_ns);
    hd_ledger_reset(&self->ledger, now_ns, cpu_ns);
    self->in_timed_call = self->passed_over_tick = false;
    self->ticked = (hd_ticked_time){0};
    self->ticked_at_cpu_ns = 0;
    self->last_running = self->last_in_kernel = self->last_blocked = (hd_place){HD_NODE_ROOT};
    self->blocked_at_cpu_ns = 0;
}

void hd_sampler_charge_running(hd_thread *thread, hd_tracer *tracer, const hd_registers *registers,
                               hd_weight weight)
{
    bool complete;
    thread->last_running =
        hd_tracer_locate(tracer, thread, registers, HD_SAMPLE_RUNNING, &complete);
    charge_sample(thread, thread->last_running, weight, complete);
    /* An MPI call is timed, and claims what it lacks by itself. */
    if (weight.kernel_ns > 0)
        thread->last_in_kernel = thread->last_running.state == HD_STATE_MPI
                                     ? (hd_place){HD_NODE_ROOT}
                                     : thread->last_running;
    else if (thread->last_in_kernel.path && !thread->in_timed_call)
        charge_weight(thread, thread->last_in_kernel,
                      hd_ledger_claim_overdue_kernel(&thread->ledger), 0);
}

void hd_sampler_charge_leaving(hd_thread *self, hd_tracer *tracer, uintptr_t callee,
                               hd_weight weight)
{
    hd_registers registers;
    hd_registers_here(&registers);
    bool complete;
    hd_place place = hd_tracer_locate(tracer, self, &registers, HD_SAMPLE_LEAVING, &complete);
    if (callee) {
        hd_frame frame = hd_process_frame_at(callee);
        place.physical = hd_tree_child(hd_process_tree(), place.physical, frame);
        if (place.state == HD_STATE_WORK)
            place.path = hd_tree_child(hd_process_tree(), place.path, frame);
    }
    charge_sample(self, place, weight, complete);
}

static hd_place unsampled_place(const hd_thread *thread, hd_state state)
{
    hd_node_id parent = HD_NODE_ROOT;
    if (thread->start_routine)
        parent =
            hd_tree_child(hd_process_tree(), parent, hd_process_frame_at(thread->start_routine));
    hd_node_id node = hd_path_marker(parent, HD_MARKER_UNSAMPLED);
    return (hd_place){node, node, state};
}

/* The kernel's ticks since the last call for this thread. */
static hd_ticked_time read_ticked_time(hd_thread *thread)
{
    hd_ticked_time before = thread->ticked, *now = &thread->ticked;
    hd_os_thread_ticked_time(thread->tid, now);
    thread->ticked_at_cpu_ns = thread->ledger.seen_cpu_ns;
    return (hd_ticked_time){now->user_ns - HD_MIN(before.user_ns, now->user_ns),
                            now->kernel_ns - HD_MIN(before.kernel_ns, now->kernel_ns)};
}

/* The coarse clock alone has no steady period, so the kernel's own ticks give the share. */
static uint64_t owed_in_kernel_ns(hd_thread *thread)
{
    hd_ticked_time time = read_ticked_time(thread);
    double share = (double)time.kernel_ns / (double)HD_MAX(time.user_ns + time.kernel_ns, 1);
    return (uint64_t)(share * (double)thread->ledger.cpu_owed_ns);
}

void hd_sampler_charge_dropped(hd_thread *thread, bool ticked)
{
    if (!thread->misses_kernel)
        return;
    uint64_t period_ns = thread->period_ns, kernel_ns = period_ns ? 0 : owed_in_kernel_ns(thread);
    /* All of a timed call has one place, whether in the kernel or not. */
    if (ticked && (thread->in_timed_call || thread->passed_over_tick))
        return;
    hd_weight weight = period_ns ? hd_ledger_claim_dropped(&thread->ledger, period_ns, ticked)
                                 : hd_ledger_claim_cpu(&thread->ledger, kernel_ns);
    if (weight.time_ns == 0)
        return;
    weight.kernel_ns = weight.cpu_ns;
    hd_place place = unsampled_place(thread, HD_STATE_WORK);
    /* Before the first sample, the clock may simply not have been open. */
    if (thread->record->samples > 0)
        place.path = place.physical = hd_path_marker(place.path, HD_MARKER_KERNEL);
    charge_weight(thread, place, weight, 0);
}

/* The thread cannot end meanwhile, since that takes its lock, so its stack stays mapped. */
static bool locate_sleep(hd_thread *thread, hd_tracer *tracer, bool *complete)
{
    hd_registers registers;
    hd_task_state state = hd_pin_asleep(thread, &registers);
    if (state == HD_TASK_HIDDEN)
        HD_NOTICE(
            "/proc did not show where a thread slept, so blocked time shows as [not sampled].\n"
            "It hides that in a process that has changed its user or is not dumpable.");
    if (state != HD_TASK_ASLEEP)
        return false;
    hd_place place = hd_tracer_locate(tracer, thread, &registers, HD_SAMPLE_BLOCKED, complete);
    hd_unpin(thread);
    uint64_t cpu_ns;
    if (!hd_os_thread_cpu_ns(thread->tid, &cpu_ns) || cpu_ns != thread->ledger.seen_cpu_ns)
        return false;
    thread->last_blocked = place;
    thread->blocked_at_cpu_ns = cpu_ns;
    thread->blocked_at_ns = thread->ledger.seen_wall_ns;
    return true;
}

/* Takes the thread's waits for a processor out of what would count as its sleep. */
static void charge_queueing(hd_thread *thread, bool is_asleep, uint64_t interval_ns)
{
    hd_ledger *ledger = &thread->ledger;
    uint64_t queued_ns;
    hd_switches switches;
    if (ledger->queueing.seen_at_cpu_ns == ledger->seen_cpu_ns ||
        !hd_os_thread_queued_ns(thread->tid, &queued_ns) ||
        !hd_ledger_note_queued(ledger, queued_ns) || !hd_os_thread_switches(thread->tid, &switches))
        return;
    switches.sleeps -= is_asleep && switches.sleeps > 0;
    hd_place sleep = thread->last_blocked;
    bool in_call = thread->in_timed_call;
    bool knows_sleep =
        sleep.path && (sleep.state == HD_STATE_MPI || !in_call) &&
        ledger->seen_wall_ns - thread->blocked_at_ns < LOOKS_A_SLEEP_LASTS * interval_ns;
    hd_queued_time time = hd_ledger_explain_queued(ledger, switches, knows_sleep || !in_call);
    if (knows_sleep) {
        sleep.state = sleep.state == HD_STATE_BLOCKED ? HD_STATE_WORK : sleep.state;
        hd_sampler_charge(thread,
                          (hd_charge){.place = sleep, .time_ns = time.woken_ns, .woken = true});
    }
    uint64_t unknown_ns = time.yielding_ns + (knows_sleep ? 0 : time.woken_ns);
    if (unknown_ns > 0)
        charge_weight(thread, unsampled_place(thread, HD_STATE_WORK),
                      (hd_weight){.time_ns = unknown_ns}, 0);
}

/* A thread that runs in user code without ticking has its signals blocked. The code that unblocks
 * them would be given all that time. */
static void charge_deafness(hd_thread *thread)
{
    hd_ledger *ledger = &thread->ledger;
    uint64_t overdue_ns = 2 * hd_sampler_period_ns(thread) + LONGEST_KERNEL_TICK_NS;
    uint64_t ran_ns = ledger->seen_cpu_ns - thread->ticked_at_cpu_ns;
    /* The handler reads the kernel's ticks itself where they are its only clock. */
    bool has_own_readings = thread->misses_kernel && thread->period_ns == 0;
    if (ledger->cpu_owed_ns < overdue_ns || ran_ns < overdue_ns || thread->in_timed_call ||
        thread->passed_over_tick || has_own_readings)
        return;
    bool has_ticked = ran_ns > ledger->cpu_owed_ns;
    hd_ticked_time ticked = read_ticked_time(thread);
    /* On a shared processor a thread's turns can all fall between the kernel's ticks. */
    if ((ticked.user_ns > ran_ns / 2 && !has_ticked) ||
        (ticked.kernel_ns <= ticked.user_ns && hd_os_thread_blocks_ticks(thread->tid)))
        charge_weight(thread, unsampled_place(thread, HD_STATE_WORK),
                      hd_ledger_claim_cpu(ledger, UINT64_MAX), 0);
}

static void observe_locked(hd_thread *thread, hd_tracer *tracer, uint64_t interval_ns)
{
    hd_ledger *ledger = &thread->ledger;
    if (!hd_sampler_read_clocks(thread, hd_process_elapsed_ns()))
        return;
    charge_deafness(thread);
    if (ledger->off_owed_ns < (int64_t)SLEEP_WORTH_SEEING_NS)
        return;
    if (thread->blocked_at_cpu_ns == ledger->seen_cpu_ns && thread->last_blocked.path) {
        thread->blocked_at_ns = ledger->seen_wall_ns;
        charge_weight(thread, thread->last_blocked, hd_ledger_claim_still_blocked(ledger), 0);
        return;
    }
    bool complete, is_asleep = locate_sleep(thread, tracer, &complete);
    charge_queueing(thread, is_asleep, interval_ns);
    hd_weight unseen =
        thread->in_timed_call ? (hd_weight){0} : hd_ledger_claim_unseen(ledger, interval_ns);
    if (is_asleep)
        charge_sample(thread, thread->last_blocked, hd_ledger_claim_blocked(ledger, interval_ns),
                      complete);
    if (unseen.time_ns > 0)
        charge_weight(thread, unsampled_place(thread, HD_STATE_BLOCKED), unseen, 0);
}

bool hd_sampler_observe(hd_thread *thread, hd_tracer *tracer, uint64_t interval_ns)
{
    if (thread->phase != HD_THREAD_RUNNING || thread->record->flags & HD_THREAD_MPI_HELPER ||
        !hd_thread_try_lock(thread))
        return false;
    uint64_t samples = thread->record->samples;
    if (thread->phase == HD_THREAD_RUNNING && !hd_process_paused)
        observe_locked(thread, tracer, interval_ns);
    bool is_new = thread->record->samples != samples;
    hd_thread_unlock(thread);
    return is_new;
}

void hd_sampler_settle(hd_thread *thread)
{
    if (!hd_sampler_is_on())
        return;
    if (!hd_process_paused)
        hd_sampler_read_clocks(thread, hd_process_elapsed_ns());
    hd_sampler_charge_dropped(thread, false);
    hd_weight cpu = hd_ledger_claim_all_running(&thread->ledger);
    bool is_tail = thread->last_running.path && cpu.time_ns < LONGEST_TAIL_NS;
    charge_weight(thread, is_tail ? thread->last_running : unsampled_place(thread, HD_STATE_WORK),
                  cpu, 0);

    hd_weight blocked = hd_ledger_claim_all_blocked(&thread->ledger);
    is_tail = thread->last_blocked.path && blocked.time_ns < LONGEST_TAIL_NS;
    if (blocked.time_ns > 0)
        charge_weight(thread,
                      is_tail ? thread->last_blocked : unsampled_place(thread, HD_STATE_BLOCKED),
                      blocked, 0);
}

static void skip_pause(hd_thread *thread, uint64_t now_ns)
{
    uint64_t cpu_ns;
    if (hd_os_thread_cpu_ns(thread->tid, &cpu_ns))
        hd_ledger_skip(&thread->ledger, now_ns, cpu_ns);
}

/* Every ledger is cut at this instant, so that even stretches far shorter than a tick add up. */
void hd_sampler_set_paused(bool paused)
{
    if (!hd_process_is_measured() || paused == hd_process_paused)
        return;
    hd_process_paused = true;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        if (!thread || thread->phase != HD_THREAD_RUNNING || !hd_thread_lock(thread))
            continue;
        if (paused)
            hd_sampler_read_clocks(thread, hd_process_elapsed_ns());
        else
            skip_pause(thread, hd_process_elapsed_ns());
        hd_thread_unlock(thread);
    }
    hd_process_paused = paused;
}
