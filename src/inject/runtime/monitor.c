#include "inject/runtime/monitor.h"

#include "core/base/hash.h"
#include "core/os/task.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"
#include "inject/runtime/real_calls.h"
#include "inject/runtime/service.h"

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
    uint32_t keen_looks_left;
} monitor;

HD_DEFINE_NEXT(pthread_join)

/* Drawn at random, so that a program that sleeps in a rhythm is seen in every phase of that. */
static uint64_t next_interval_ns(uint64_t elapsed_ns)
{
    uint64_t share_ns = elapsed_ns / (monitor.keen_looks_left > 0 ? KEEN_DIVISOR : CALM_DIVISOR);
    uint64_t mean = HD_MIN(HD_MAX(share_ns, SHORTEST_INTERVAL_NS), LONGEST_INTERVAL_NS);
    mean = HD_MAX(mean, HD_MIN(hd_thread_count() * INTERVAL_FOR_A_THREAD_NS, CROWDED_INTERVAL_NS));
    return mean - mean / 4 + hd_hash_pair(elapsed_ns, 0) % (mean / 2);
}

void hd_monitor_stay_keen(void)
{
    monitor.keen_looks_left = KEEN_LOOKS;
}

static void look(uint64_t now_ns)
{
    monitor.keen_looks_left -= monitor.keen_looks_left > 0;
    HD_SERVICES_CALL(tick, now_ns);
    hd_checkpointer_tick(now_ns);
}

static void *run(__attribute__((unused)) void *unused)
{
    hd_monitor_tid = hd_os_tid();
    hd_os_name_thread("heddle");
    uint64_t now_ns = hd_process_elapsed_ns(), due_ns = now_ns + next_interval_ns(now_ns);
    HD_SERVICES_CALL(monitor_start, now_ns);
    for (;;) {
        monitor.woken = false;
        if (monitor.stopping)
            break;
        uint64_t wake_ns = due_ns;
        HD_SERVICES_CALL(monitor_sleep, &wake_ns);
        now_ns = hd_process_elapsed_ns();
        if (now_ns < wake_ns)
            hd_os_wait(&monitor.woken, false, wake_ns - now_ns);
        now_ns = hd_process_elapsed_ns();
        if (now_ns >= due_ns) {
            look(now_ns);
            due_ns = now_ns + next_interval_ns(now_ns);
        }
    }
    HD_SERVICES_CALL(monitor_end, now_ns);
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
    monitor.running = hd_real_pthread_create(&monitor.thread, &small, run, NULL) == 0 ||
                      hd_real_pthread_create(&monitor.thread, NULL, run, NULL) == 0;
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
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    next_pthread_join()(monitor.thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    hd_os_await_thread_end(hd_monitor_tid);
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
}
