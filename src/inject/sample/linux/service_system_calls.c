/* Wraps the functions of libc that yield the processor, whose time no tick would find. */
#include "inject/runtime/next.h"
#include "inject/runtime/service.h"
#include "inject/sample/linux/ticks.h"

#include <sched.h>

/* A yield that returns sooner most likely found no other thread to run. */
#define SHORTEST_YIELD_NS (20 * HD_MICROSECOND)
#define EXACT_YIELDS 64
/* A thread that yields again this soon has only looked whether it may go on. After a long yield
 * its caches are cold. */
#define LONGEST_POLL_NS 400
#define LONGEST_COLD_POLL_NS (2 * HD_MICROSECOND)
#define YIELDS_PER_TIMED_GAP 16

HD_DEFINE_NEXT(sched_yield)

/* What the thread does between its yields. Two gaps are remembered, as a tick may lengthen one. */
static _Thread_local struct {
    uint64_t poll_end_ns; /* by when a mere poll would yield again; 0 if this gap is not timed */
    uint32_t yields, short_gaps;
} gaps;

static void end_gap(hd_thread *self, void *caller)
{
    if (gaps.poll_end_ns)
        gaps.short_gaps = gaps.short_gaps << 1 | (hd_os_now_ns() < gaps.poll_end_ns);
    self->yielding.caller = (uintptr_t)caller;
    self->yielding.is_in_vain = gaps.short_gaps & 3;
}

static void begin_gap(hd_thread *self, bool was_long)
{
    gaps.poll_end_ns = 0;
    if (was_long || gaps.yields++ % YIELDS_PER_TIMED_GAP == 0)
        gaps.poll_end_ns = hd_os_now_ns() + (was_long ? LONGEST_COLD_POLL_NS : LONGEST_POLL_NS);
    self->yielding.is_in_vain = false;
}

/* The exact clock would slow a yield that finds nobody, so it is read only after a long one. */
static int yield(void *caller)
{
    static _Thread_local uint32_t exact_yields_left;
    hd_thread *self = hd_thread_self;
    if (self)
        end_gap(self, caller);
    uintptr_t callee = (uintptr_t)next_sched_yield();
    bool misses_kernel = hd_sampler_misses_kernel();
    if (misses_kernel)
        hd_sampler_enter_kernel();
    uint64_t (*read_clock)(void) = exact_yields_left ? hd_os_now_ns : hd_os_coarse_now_ns;
    exact_yields_left -= exact_yields_left > 0;
    uint64_t start_ns = read_clock();
    int result = next_sched_yield()();
    uint64_t taken_ns = read_clock() - start_ns;
    if (taken_ns >= SHORTEST_YIELD_NS) {
        exact_yields_left = EXACT_YIELDS;
        hd_sampler_leave_yield(callee, taken_ns);
    }
    if (misses_kernel)
        hd_sampler_leave_kernel(callee);
    if (self)
        begin_gap(self, taken_ns >= SHORTEST_YIELD_NS);
    return result;
}

HD_EXPORT int sched_yield(void)
{
    return yield(__builtin_return_address(0));
}

/* As in <threads.h>. That of glibc does not go through sched_yield. */
HD_EXPORT void thrd_yield(void);

void thrd_yield(void)
{
    yield(__builtin_return_address(0));
}

/* Signal handlers call these functions, and must not enter the loader to find them. */
static void process_start(__attribute__((unused)) bool forked)
{
    next_sched_yield();
}

const hd_service hd_service_system_calls = {.process_start = process_start};
