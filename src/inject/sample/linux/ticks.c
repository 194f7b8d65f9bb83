/* Signal-safe. */
#include "inject/sample/linux/ticks.h"

#include "core/os/clock.h"
#include "core/os/linux/restart.h"
#include "core/os/task.h"
#include "core/os/ticker.h"
#include "inject/runtime/process.h"
#include "inject/sample/linux/counters.h"
#include "inject/sample/linux/register_samples.h"
#include "inject/sample/memory/linux/fault_clocks.h"
#include "inject/sample/memory/page_faults.h"
#include "inject/sample/sampler.h"

#define USUAL_HANDLER_NS (20 * HD_MICROSECOND)
/* A stack of 100,000 frames takes longer than a period, and would leave the program no time.
 * So ticks are passed over after a slow sample. Their time is owed to the next one. */
#define SLOW_HANDLER_NS (250 * HD_MICROSECOND)
#define RESTS_FOR_A_SLOW_HANDLER 9
/* A wrapper walks the stack that it was called on, which must have this much room. */
#define WALK_STACK_BYTES (8 << 10)

static _Thread_local uint64_t last_taken_ns, rest_end_ns;

static bool interrupted_kernel(hd_thread *self, const void *context)
{
    if (!hd_context_may_follow_fault(context))
        return hd_context_follows_syscall(context);
    uint64_t before = self->fault_count;
    self->fault_count = hd_os_fault_count();
    return self->fault_count != before;
}

static hd_weight claim_tick(hd_thread *self, hd_tick_source source, uint64_t now_ns, bool in_kernel)
{
    uint64_t period_ns = self->period_ns;
    bool seeks_kernel = source == HD_TICK_COARSE && period_ns > 0;
    if (seeks_kernel && !in_kernel) {
        hd_ledger_note_no_kernel(&self->ledger);
        return (hd_weight){0};
    }
    bool is_punctual = source == HD_TICK_PRECISE && period_ns > 0 &&
                       hd_ledger_advance_by_tick(&self->ledger, now_ns, period_ns);
    if (!is_punctual && !hd_sampler_read_clocks(self, now_ns))
        return (hd_weight){0};
    if (!is_punctual)
        hd_sampler_charge_dropped(self, true);
    atomic_store_explicit(&self->passed_over_tick, false, memory_order_relaxed);
    if (seeks_kernel)
        return hd_ledger_claim_kernel(&self->ledger, period_ns, hd_os_switches);
    hd_weight weight =
        hd_ledger_claim_user(&self->ledger, period_ns ? period_ns : UINT64_MAX, hd_os_switches);
    /* Where the coarse clock is the only one, each of its ticks may have been in the kernel. */
    if (in_kernel && !self->misses_kernel)
        weight.kernel_ns = weight.cpu_ns;
    return weight;
}

/* The wall clock is cheaper to read, but counts a preemption too. */
static uint64_t handler_time_ns(const hd_thread *self, uint64_t start_ns)
{
    uint64_t taken_ns = hd_process_elapsed_ns() - start_ns, cpu_ns;
    if (taken_ns <= USUAL_HANDLER_NS || !hd_os_thread_cpu_ns(self->tid, &cpu_ns))
        return taken_ns;
    uint64_t start_cpu_ns = self->ledger.seen_cpu_ns + (start_ns - self->ledger.seen_wall_ns);
    return HD_MIN(taken_ns, HD_MAX(cpu_ns, start_cpu_ns + USUAL_HANDLER_NS) - start_cpu_ns);
}

/* One slow sample alone, such as the first, says nothing about the next. */
static void pace(hd_thread *self, uint64_t taken_ns)
{
    uint64_t usual_ns = HD_MIN(taken_ns, last_taken_ns);
    last_taken_ns = taken_ns;
    if (usual_ns < SLOW_HANDLER_NS)
        return;
    rest_end_ns = hd_os_now_ns() + RESTS_FOR_A_SLOW_HANDLER * usual_ns;
    self->ledger.kernel_credit = 0; /* or the rest would be taken for time in the kernel */
}

static bool is_resting(void)
{
    return last_taken_ns >= SLOW_HANDLER_NS && hd_os_now_ns() < rest_end_ns;
}

/* The signal of a counter stands for no time, nor does that of a fault clock, which gives NULL. */
static void sample_events(hd_thread *self, hd_thread_counter *counter, const void *context)
{
    if (is_resting() || !hd_thread_try_lock(self))
        return;
    uint64_t start_ns = hd_process_elapsed_ns();
    if (hd_tracer_get(&self->sample_tracer) && counter)
        hd_counter_sample(self, counter, context);
    else if (self->sample_tracer)
        hd_page_faults_sample(self, HD_FAULTS_COUNTED, context, 0);
    self->record->own_ns += HD_MIN(hd_process_elapsed_ns() - start_ns, SLOW_HANDLER_NS);
    hd_thread_unlock(self);
}

bool hd_sampler_on_tick(int signal, siginfo_t *info, void *context)
{
    hd_tick_source source = hd_tick_source_of(info);
    if ((source != HD_TICK_FOREIGN && hd_context_resume_wait(signal, context)) ||
        (source == HD_TICK_COARSE && hd_context_yield_to_pending(signal, context)))
        return true;
    hd_thread *self = hd_thread_self;
    if (source == HD_TICK_FOREIGN || !self)
        return source != HD_TICK_FOREIGN;
    hd_thread_counter *counter =
        source == HD_TICK_PRECISE ? hd_counter_signalled(self, info->si_fd) : NULL;
    if (counter) {
        hd_context_undo_interruption(signal, context);
        sample_events(self, counter, context);
        return true;
    }
    bool is_of_faults = source == HD_TICK_PRECISE && hd_is_fault_clock(self, info->si_fd);
    if (hd_process_paused) {
        if (is_of_faults || source == HD_TICK_COARSE)
            hd_page_faults_skip(self);
        return true;
    }
    if (is_of_faults) {
        sample_events(self, NULL, context);
        return true;
    }
    if (is_resting()) {
        self->passed_over_tick = true;
        return true;
    }
    if (!hd_thread_try_lock(self)) {
        self->passed_over_tick = true;
        self->record->lost++;
        return true;
    }
    uint64_t start_ns = hd_process_elapsed_ns();
    hd_tracer *tracer = hd_tracer_get(&self->sample_tracer);
    bool in_kernel = tracer && source == HD_TICK_COARSE && interrupted_kernel(self, context);
    hd_weight weight = tracer ? claim_tick(self, source, start_ns, in_kernel) : (hd_weight){0};
    if (in_kernel && !self->misses_kernel)
        hd_page_faults_sample(
            self, hd_context_follows_syscall(context) ? HD_FAULTS_IN_A_CALL : HD_FAULTS_TICKED,
            context, weight.kernel_ns);
    if (weight.time_ns > 0) {
        hd_registers registers;
        hd_registers_from_context(&registers, context);
        hd_sampler_charge_running(self, tracer, &registers, weight);
        if (!in_kernel && self->last_running.state == HD_STATE_WORK)
            hd_register_samples_offer(self, &registers, context, start_ns, weight.cpu_ns);
        uint64_t taken_ns = handler_time_ns(self, start_ns);
        self->record->own_ns += taken_ns;
        pace(self, taken_ns);
    }
    self->record->lost += !tracer;
    hd_thread_unlock(self);
    return true;
}

/* The calling thread, locked and with its clocks read, or NULL if it cannot be sampled now. */
static hd_thread *begin_own_sample(void)
{
    hd_thread *self = hd_thread_self;
    if (!self || !hd_sampler_is_on() || !hd_thread_try_lock(self))
        return NULL;
    if (self->phase == HD_THREAD_RUNNING && !hd_process_paused &&
        hd_tracer_get(&self->sample_tracer) &&
        hd_sampler_read_clocks(self, hd_process_elapsed_ns()))
        return self;
    hd_thread_unlock(self);
    return NULL;
}

static void end_own_sample(hd_thread *self, uintptr_t callee, hd_weight weight)
{
    if (weight.time_ns > 0)
        hd_sampler_charge_leaving(self, self->sample_tracer, callee, weight);
    hd_thread_unlock(self);
}

void hd_sampler_leave_call(uint64_t call_ns)
{
    hd_thread *self = call_ns >= HD_LONG_CALL_NS ? begin_own_sample() : NULL;
    if (!self)
        return;
    bool waited = self->ledger.off_lately_ns + (int64_t)self->ledger.preempted_owed_ns >=
                  (int64_t)HD_LONG_CALL_NS;
    end_own_sample(self, 0,
                   waited ? hd_ledger_claim_preempted(&self->ledger, hd_os_switches)
                          : (hd_weight){0});
}

static void forget_if_in_call(hd_place *place)
{
    if (place->state == HD_STATE_MPI)
        *place = (hd_place){HD_NODE_ROOT};
}

void hd_sampler_complete_call(uint64_t lacking_ns)
{
    hd_thread *self = begin_own_sample();
    if (!self)
        return;
    /* The call will have all of its time, so none that is left over later may go to it. */
    forget_if_in_call(&self->last_running);
    forget_if_in_call(&self->last_blocked);
    const hd_ledger *owed = &self->ledger;
    uint64_t period_ns = hd_sampler_period_ns(self);
    bool is_worth_a_walk =
        lacking_ns > period_ns ||
        HD_MIN((int64_t)lacking_ns,
               owed->off_owed_ns + (int64_t)(owed->preempted_owed_ns + owed->yielded_owed_ns)) >=
            (int64_t)HD_LONG_CALL_NS;
    end_own_sample(self, 0,
                   is_worth_a_walk ? hd_ledger_claim_lacking(&self->ledger, lacking_ns, period_ns)
                                   : (hd_weight){0});
}

/* Not on a signal stack or a coroutine's, whose size is unknown. */
static bool has_room_to_walk(const hd_thread *self)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return self && here > self->stack.low + WALK_STACK_BYTES && here < self->stack.high;
}

void hd_sampler_leave_yield(uintptr_t callee, uint64_t yielded_ns)
{
    hd_thread *self = has_room_to_walk(hd_thread_self) ? begin_own_sample() : NULL;
    if (self)
        end_own_sample(
            self, callee,
            hd_ledger_claim_yielded(&self->ledger, yielded_ns, hd_sampler_period_ns(self)));
}

/* The wall clock says cheaply that no tick can be overdue. The lock is not needed for that. */
static hd_thread *begin_if_overdue(void)
{
    const hd_thread *self = hd_thread_self;
    if (!has_room_to_walk(self) || self->period_ns == 0)
        return NULL;
    /* A slow handler's rest is not the kernel's time. A tick that only met the lock must not stop
     * these claims, since a loop of system calls may get no other. */
    if (self->passed_over_tick && last_taken_ns >= SLOW_HANDLER_NS)
        return NULL;
    uint64_t since_ns = hd_process_elapsed_ns() - self->ledger.counted_wall_ns;
    return since_ns + self->ledger.cpu_owed_ns >= self->period_ns ? begin_own_sample() : NULL;
}

void hd_sampler_enter_kernel(void)
{
    hd_thread *self = hd_thread_self && !hd_thread_self->in_timed_call ? begin_if_overdue() : NULL;
    if (!self)
        return;
    hd_sampler_charge_dropped(self, false);
    hd_thread_unlock(self);
}

void hd_sampler_leave_kernel(uintptr_t callee)
{
    hd_thread *self = begin_if_overdue();
    if (!self)
        return;
    uint64_t period_ns = self->period_ns;
    hd_weight weight =
        period_ns ? hd_ledger_claim_dropped(&self->ledger, period_ns, false) : (hd_weight){0};
    /* This sample stands in for a tick, so it takes the waits for a processor as a tick would. */
    if (weight.cpu_ns > 0)
        weight.time_ns += hd_ledger_claim_preempted(&self->ledger, hd_os_switches).time_ns;
    end_own_sample(self, callee, weight);
}
