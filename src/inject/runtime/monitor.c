#include "inject/runtime/monitor.h"

#include "core/base/hash.h"
#include "core/os/task.h"
#include "inject/interpose/signals.h"
#include "inject/interpose/system.h"
#include "inject/interpose/thread_wrappers.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/process.h"
#include "inject/sample/clocks.h"
#include "inject/sample/sampler.h"

#define STACK_BYTES (512 << 10)

/* The interval is a share of the run so far. It is a smaller one while threads keep falling asleep,
 * since each look takes a processor from the program, and only then finds anything new. */
#define SHORTEST_INTERVAL_NS (4 * HD_MILLISECOND)
#define LONGEST_INTERVAL_NS (32 * HD_MILLISECOND)
#define KEEN_DIVISOR 250
#define CALM_DIVISOR 40
#define KEEN_LOOKS 16
/* A look reads the clock of every thread, so hundreds of them make the interval longer. */
#define INTERVAL_FOR_A_THREAD_NS (25 * HD_MICROSECOND)
#define CROWDED_INTERVAL_NS (64 * HD_MILLISECOND)

_Atomic int hd_monitor_tid;

static struct {
    pthread_t thread;
    _Atomic bool running, stopping;
    _Atomic uint32_t woken;
    hd_tracer *tracer;
    uint32_t keen_looks_left;
} monitor;

/* Drawn at random, so that a program that sleeps to a heartbeat is seen in every phase of it. */
static uint64_t next_interval_ns(uint64_t elapsed_ns)
{
    uint64_t share_ns = elapsed_ns / (monitor.keen_looks_left > 0 ? KEEN_DIVISOR : CALM_DIVISOR);
    uint64_t mean = HD_MIN(HD_MAX(share_ns, SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);
    mean = HD_MAX(mean, HD_MIN(hd_thread_count() * INTERVAL_FOR_A_THREAD_NS, CROWDED_INTERVAL_NS));
    return mean - mean / 4 + hd_hash_pair(elapsed_ns, 0) % (mean / 2);
}

static void look(uint64_t now_ns, uint64_t interval_ns)
{
    monitor.keen_looks_left -= monitor.keen_looks_left > 0;
    hd_tracer *tracer = hd_sampler_is_on() ? hd_tracer_get(&monitor.tracer) : NULL;
    for (uint32_t number = 0; tracer && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        if (thread && hd_sampler_observe(thread, tracer, interval_ns))
            monitor.keen_looks_left = KEEN_LOOKS;
    }
    HD_SERVICES_CALL(tick, now_ns);
    hd_checkpointer_tick(now_ns);
}

static void *run(__attribute__((unused)) void *unused)
{
    hd_monitor_tid = hd_os_tid();
    hd_os_name_thread("heddle");
    hd_clocks_open();
    uint64_t looked_ns = hd_process_elapsed_ns(), due_ns = looked_ns + next_interval_ns(looked_ns);
    for (;;) {
        monitor.woken = false;
        if (monitor.stopping)
            break;
        uint64_t clocks_due_ns = hd_clocks_update(), wake_ns = HD_MIN(due_ns, clocks_due_ns);
        uint64_t now_ns = hd_process_elapsed_ns();
        if (now_ns < wake_ns)
            hd_os_wait(&monitor.woken, false, wake_ns - now_ns);
        now_ns = hd_process_elapsed_ns();
        if (now_ns >= due_ns) {
            look(now_ns, now_ns - looked_ns);
            looked_ns = now_ns;
            due_ns = now_ns + next_interval_ns(now_ns);
        }
    }
    hd_clocks_close();
    return NULL;
}

void hd_monitor_start(void)
{
    monitor.stopping = false;
    sigset_t kept = hd_signals_block_all();
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    /* The program's thread-locals come out of every thread's stack, and may not fit a small one. */
    monitor.running = hd_create_unmeasured_thread(&monitor.thread, &small, run, NULL) == 0 ||
                      hd_create_unmeasured_thread(&monitor.thread, NULL, run, NULL) == 0;
    pthread_attr_destroy(&small);
    hd_signals_restore(&kept);
    if (!monitor.running)
        HD_NOTICE(
            "cannot start the thread that does the sampling, so time shows as [not sampled].\n"
            "Raise the limit on threads (ulimit -u) or on memory (ulimit -v).");
}

bool hd_monitor_stop(void)
{
    if (!atomic_exchange(&monitor.running, false))
        return false;
    monitor.stopping = true;
    hd_monitor_wake();
    hd_join_unmeasured_thread(monitor.thread);
    hd_system_await_thread(hd_monitor_tid);
    return true;
}

bool hd_monitor_is_running(void)
{
    return monitor.running;
}

void hd_monitor_wake(void)
{
    if (!atomic_exchange(&monitor.woken, true))
        hd_os_wake(&monitor.woken);
}

void hd_monitor_forget(void)
{
    monitor.running = false;
    hd_monitor_tid = 0;
    monitor.tracer = NULL;
}
