/* Wraps the functions of libc whose time no tick would find: those that yield the processor, and,
 * where ticks miss the kernel, those that commonly work long in it. */
#include "inject/sample/linux/kernel_calls.h"

#include "inject/runtime/next.h"
#include "inject/runtime/service.h"
#include "inject/sample/linux/ticks.h"

#include <sched.h>
#include <time.h>

/* A stream keeps less than this in its buffer, and such a call is too brief to pay for a clock. */
#define BUFFERED_BYTES 4096
/* A yield that returns sooner most likely found no other thread to run. */
#define SHORTEST_YIELD_NS (20 * HD_MICROSECOND)
#define EXACT_YIELDS 64

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` has its own. */
#define DEFINE_WRAPPER(type, name, parameters, arguments, is_watched)             \
    HD_DEFINE_NEXT(name)                                                          \
    static HD_NOINLINE type watched_##name parameters                             \
    {                                                                             \
        hd_sampler_enter_kernel();                                                \
        type result = next_##name() arguments;                                    \
        hd_sampler_leave_kernel((uintptr_t)next_##name());                        \
        return result;                                                            \
    }                                                                             \
    type heddle_kernel_call_##name parameters                                     \
    {                                                                             \
        return (is_watched) ? watched_##name arguments : next_##name() arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define WRAP_CALL(...) DEFINE_WRAPPER(__VA_ARGS__, hd_sampler_misses_kernel())
#define WRAP_STREAM(...) \
    DEFINE_WRAPPER(__VA_ARGS__, hd_sampler_misses_kernel() && size * count >= BUFFERED_BYTES)
KERNEL_CALLS(WRAP_CALL)
STREAM_CALLS(WRAP_STREAM)

HD_DEFINE_NEXT(sched_yield)

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * HD_SECOND + (uint64_t)now.tv_nsec;
}

/* The exact clock would slow a yield that finds nobody, so it is read only after a long one. */
static int yield(void)
{
    static _Thread_local uint32_t exact_yields_left;
    uintptr_t callee = (uintptr_t)next_sched_yield();
    bool misses_kernel = hd_sampler_misses_kernel();
    if (misses_kernel)
        hd_sampler_enter_kernel();
    clockid_t clock = exact_yields_left ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE;
    exact_yields_left -= exact_yields_left > 0;
    uint64_t start_ns = read_clock(clock);
    int result = next_sched_yield()();
    uint64_t taken_ns = read_clock(clock) - start_ns;
    if (taken_ns >= SHORTEST_YIELD_NS) {
        exact_yields_left = EXACT_YIELDS;
        hd_sampler_leave_yield(callee, taken_ns);
    }
    if (misses_kernel)
        hd_sampler_leave_kernel(callee);
    return result;
}

HD_EXPORT int sched_yield(void)
{
    return yield();
}

/* As in <threads.h>. That of glibc does not go through sched_yield. */
HD_EXPORT void thrd_yield(void);

void thrd_yield(void)
{
    yield();
}

/* Signal handlers call these functions, and must not enter the loader to find them. */
static void process_start(__attribute__((unused)) bool forked)
{
#define FIND(type, name, parameters, arguments) next_##name();
    KERNEL_CALLS(FIND)
    STREAM_CALLS(FIND)
    next_sched_yield();
}

const hd_service hd_service_system_calls = {.process_start = process_start};
