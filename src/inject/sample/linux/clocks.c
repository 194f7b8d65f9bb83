#include "inject/sample/clocks.h"

#include "core/os/clock.h"
#include "core/os/resource_limit.h"
#include "core/os/task.h"
#include "core/os/ticker.h"
#include "inject/interpose/signals.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/sample/linux/ticks.h"
#include "inject/sample/sampler.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

/* Names the clock to sample with: "timer" does without perf events. */
#define HD_VARIABLE_CLOCK "HEDDLE_CLOCK"

/* Beside the precise clock, the coarse one only has to find time in the kernel. */
#define COARSE_PERIODS 2
/* Descriptors kept free for /proc and checkpoints, when threads are more than the limit allows. */
#define SPARE_DESCRIPTORS 8
#define MOVE_PATIENCE_NS (2 * HD_SECOND)
/* While thousands of threads start or end, the monitor must still get to look at the sleeping. */
#define CHANGES_IN_A_TURN 64

typedef struct {
    int tid; /* 0 while there are no clocks */
    int precise, coarse;
    uint64_t period_ns;
    _Atomic int stopgap; /* the thread's own coarse clock plus one, or 0 */
} thread_clocks;

static hd_storage_key key = {.size = sizeof(thread_clocks)};
static bool precise_wanted, precise_refused, coarse_sees_kernel;
/* Perf events are descriptors, so they are used only where the program cannot meet them. */
static bool own_descriptors;
static _Atomic int signal_in_use; /* 0 while the monitor keeps no clocks */

void hd_clocks_open(void)
{
    signal_in_use = HD_TICK_SIGNAL;
    own_descriptors = hd_os_leave_descriptors();
}

bool hd_clocks_own_descriptors(void)
{
    return own_descriptors;
}

static int open_precise(int tid, uint64_t period_ns)
{
    if (!precise_wanted || precise_refused)
        return -1;
    int clock = own_descriptors ? hd_precise_clock_open(tid, period_ns) : -EPERM;
    if (clock >= 0 && (uint64_t)clock + SPARE_DESCRIPTORS > hd_os_limit(RLIMIT_NOFILE)) {
        hd_precise_clock_close(clock);
        clock = -EMFILE;
    }
    if (clock >= 0 || clock == -ESRCH)
        return clock;
    precise_refused = clock != -EMFILE;
    HD_NOTICE("cannot use perf events: ", hd_error_words(clock),
              ". Sampling used the CPU timer, which ticks only 100 to 1000 times a second.\n",
              clock == -EMFILE ? "Raise `ulimit -n` above the number of threads."
                               : "Allow perf_event_open (kernel.perf_event_paranoid at most 2, and "
                                 "in a container its seccomp profile), or set " HD_VARIABLE_CLOCK
                                 "=timer to accept this.");
    return clock;
}

static uint64_t coarse_period_ns(const thread_clocks *clocks)
{
    return clocks->period_ns * (clocks->precise >= 0 ? COARSE_PERIODS : 1);
}

static void replace_stopgap(thread_clocks *clocks, int clock)
{
    int old = atomic_exchange(&clocks->stopgap, clock + 1) - 1;
    if (old >= 0)
        hd_coarse_clock_close(old);
}

static void close_stopgap(thread_clocks *clocks)
{
    replace_stopgap(clocks, -1);
}

/* A filter of system calls that the program has installed may kill it for making a timer. The
 * monitor starts right after the first thread, and so is outside any filter that comes later. */
static bool may_be_sandboxed(const hd_thread *self)
{
    return self->start_routine && hd_os_calls_are_filtered();
}

/* The CPU timer samples the thread until the monitor opens its clocks. The monitor may wait long
 * for a processor, or for the kernel to set up the machine's first event. */
void hd_clocks_begin_thread(hd_thread *self)
{
    if (!self->start_routine)
        signal_in_use = 0; /* the child of a fork has no monitor yet */
    self->ledger.switches = self->start_routine ? (hd_switches){0} : hd_os_switches();
    bool is_wanted = hd_sampler_is_on() && coarse_sees_kernel && !may_be_sandboxed(self);
    thread_clocks *clocks = is_wanted ? hd_thread_storage(self, &key) : NULL;
    if (!clocks)
        return;
    int signal = hd_tick_signal;
    self->period_ns = 0;
    int clock = hd_coarse_clock_open(self->tid, hd_sampler_period_ns(self));
    replace_stopgap(clocks, HD_MAX(clock, -1));
    if (signal != hd_tick_signal)
        close_stopgap(clocks);
}

static void open_clocks(thread_clocks *clocks, int tid, uint64_t period_ns)
{
    clocks->tid = tid;
    clocks->period_ns = period_ns;
    clocks->precise = open_precise(tid, period_ns);
    bool wants_coarse = clocks->precise < 0 || coarse_sees_kernel;
    close_stopgap(clocks);
    clocks->coarse = wants_coarse ? hd_coarse_clock_open(tid, coarse_period_ns(clocks)) : -1;
}

static void close_clocks(thread_clocks *clocks)
{
    if (clocks->tid && clocks->precise >= 0)
        hd_precise_clock_close(clocks->precise);
    if (clocks->tid && clocks->coarse >= 0)
        hd_coarse_clock_close(clocks->coarse);
    clocks->tid = 0;
}

static void set_period(thread_clocks *clocks, uint64_t period_ns)
{
    clocks->period_ns = period_ns;
    if (clocks->precise >= 0)
        hd_precise_clock_set(clocks->precise, period_ns);
    if (clocks->coarse >= 0)
        hd_coarse_clock_set(clocks->coarse, coarse_period_ns(clocks));
}

static void for_all(void (*act)(thread_clocks *))
{
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        thread_clocks *clocks = thread ? hd_thread_storage_if_any(thread, &key) : NULL;
        if (clocks)
            act(clocks);
    }
}

/* Where no monitor will keep a thread's clocks, the CPU timer does what it can. */
static void leave_to_timers(void)
{
    for (uint32_t number = 0; hd_sampler_is_on() && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        thread_clocks *clocks = thread ? hd_thread_storage(thread, &key) : NULL;
        if (!clocks || thread->phase != HD_THREAD_RUNNING)
            continue;
        thread->period_ns = 0;
        thread->misses_kernel = !coarse_sees_kernel;
        int clock = hd_coarse_clock_open(thread->tid, hd_sampler_period_ns(thread));
        replace_stopgap(clocks, HD_MAX(clock, -1));
    }
}

/* Returns when no clock raises HD_TICK_SIGNAL any more. */
static void move_ticks(void)
{
    hd_tick_signal = HD_SPARE_TICK_SIGNAL;
    if (hd_process_is_measured())
        for_all(close_stopgap);
    uint64_t deadline_ns = hd_os_now_ns() + MOVE_PATIENCE_NS;
    while (signal_in_use == HD_TICK_SIGNAL && hd_os_now_ns() < deadline_ns) {
        hd_monitor_wake();
        hd_os_sleep(50 * HD_MICROSECOND);
    }
}

static void stop_ticks(void)
{
    for_all(close_stopgap);
}

void hd_clocks_configure(void)
{
    const char *chosen = getenv(HD_VARIABLE_CLOCK);
    precise_wanted = !chosen || strcasecmp(chosen, "timer") != 0;
    coarse_sees_kernel = hd_coarse_clock_sees_kernel();
    hd_signals_on_tick_change(move_ticks, stop_ticks);
    if (hd_sampler_is_on())
        hd_signal_claim(HD_TICK_SIGNAL, HD_CLAIM_ALWAYS, hd_sampler_on_tick);
}

/* Returns whether there was anything to do. */
static bool update(hd_thread *thread)
{
    thread_clocks *clocks = thread ? hd_thread_storage(thread, &key) : NULL;
    if (!clocks)
        return false;
    int tid = thread->phase == HD_THREAD_RUNNING ? thread->tid : 0;
    uint64_t period_ns = hd_sampler_period_ns(thread);
    if (tid == clocks->tid && (!tid || period_ns == clocks->period_ns))
        return false;
    if (tid == clocks->tid) {
        set_period(clocks, period_ns);
    } else {
        close_clocks(clocks);
        if (tid)
            open_clocks(clocks, tid, period_ns);
    }
    thread->misses_kernel = tid && (!coarse_sees_kernel || clocks->coarse < 0);
    thread->period_ns = tid && clocks->precise >= 0 ? period_ns : 0;
    return true;
}

uint64_t hd_clocks_update(void)
{
    static uint32_t first; /* where a turn that was cut short left off */
    int signal = hd_tick_signal;
    if (signal != signal_in_use) {
        for_all(close_clocks);
        signal_in_use = signal;
    }
    uint32_t count = hd_sampler_is_on() ? hd_thread_count() : 0;
    for (uint32_t i = 0, changes = 0; i < count; i++) {
        uint32_t number = (first + i) % count;
        changes += update(hd_thread_at(number));
        if (changes == CHANGES_IN_A_TURN) {
            first = number + 1;
            return 0;
        }
    }
    return UINT64_MAX;
}

void hd_clocks_close(void)
{
    for_all(close_clocks);
    if (hd_monitor_is_dismissed() || hd_monitor_has_stepped_aside())
        leave_to_timers();
    signal_in_use = 0;
}
