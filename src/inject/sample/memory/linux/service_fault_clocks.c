/* Has the monitor open a fault clock for each thread that works in a process with many page faults.
 * Signal-safe. */
#include "core/os/resource_limit.h"
#include "core/os/ticker.h"
#include "inject/sample/memory/linux/fault_clocks.h"
#include "inject/sample/memory/page_faults.h"

/* A brief thread would end before its clock had paid for itself. */
#define LEAST_CPU_NS (2 * HD_MILLISECOND)
/* The precise clocks matter more, so these leave most descriptors to them. */
#define DESCRIPTORS_DIVISOR 4
#define MOST_CLOCKS 512

typedef struct {
    int tid, signal;   /* for which opening was tried; the first is 0 for none */
    _Atomic int clock; /* plus one, or 0 */
} fault_clock;

static hd_storage_key key = {.size = sizeof(fault_clock)};
static uint32_t open_clocks;

bool hd_is_fault_clock(hd_thread *self, int descriptor)
{
    const fault_clock *own = hd_thread_storage_if_any(self, &key);
    return own && own->clock == descriptor + 1;
}

static void close_clock(fault_clock *own)
{
    if (own->clock) {
        hd_precise_clock_close(own->clock - 1);
        open_clocks--;
    }
    own->clock = own->tid = 0;
}

static void open_clock(fault_clock *own, int tid)
{
    own->tid = tid;
    own->signal = hd_tick_signal;
    int clock = hd_fault_clock_open(tid, HD_FAULTS_IN_A_SAMPLE);
    if (clock < 0)
        return;
    own->clock = clock + 1;
    open_clocks++;
    if ((uint64_t)clock > hd_os_limit(RLIMIT_NOFILE) / DESCRIPTORS_DIVISOR) {
        close_clock(own);
        own->tid = tid;
    }
}

/* A precise clock shows that perf events are allowed, and that the descriptors are the monitor's.
 */
static void update(hd_thread *thread)
{
    int tid = thread->phase == HD_THREAD_RUNNING && thread->period_ns ? thread->tid : 0;
    fault_clock *own = hd_thread_storage_if_any(thread, &key);
    if (own && own->tid && (own->tid != tid || own->signal != hd_tick_signal))
        close_clock(own);
    if (!tid || (own && own->tid) || open_clocks == MOST_CLOCKS ||
        thread->ledger.seen_cpu_ns < LEAST_CPU_NS || !(own = hd_thread_storage(thread, &key)))
        return;
    open_clock(own, tid);
}

static void monitor_start(__attribute__((unused)) uint64_t elapsed_ns)
{
    open_clocks = 0;
}

static void monitor_sleep(__attribute__((unused)) uint64_t *wake_ns)
{
    for (uint32_t number = 0; hd_page_faults_are_many() && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        if (thread)
            update(thread);
    }
}

static void monitor_end(__attribute__((unused)) uint64_t elapsed_ns)
{
    for (uint32_t number = 0; open_clocks && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        fault_clock *own = thread ? hd_thread_storage_if_any(thread, &key) : NULL;
        if (own)
            close_clock(own);
    }
}

const hd_service hd_service_fault_clocks = {
    .monitor_start = monitor_start, .monitor_sleep = monitor_sleep, .monitor_end = monitor_end};
