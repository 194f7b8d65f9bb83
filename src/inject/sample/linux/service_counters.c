/* The monitor's side of the counters: it opens, reads and closes them. */
#include "core/os/file.h"
#include "core/os/resource_limit.h"
#include "core/os/ticker.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/sample/clocks.h"
#include "inject/sample/linux/counters.h"
#include "inject/sample/metrics.h"
#include "inject/sample/path.h"

#include <errno.h>
#include <stdlib.h>

#define SIGNALS_IN_A_LIFE 8
#define READING_INTERVAL_NS HD_SECOND

static hd_table records;

static void read_counter(hd_thread_counter *counter, uint32_t index)
{
    hd_perf_reading now;
    if (!counter->descriptor || !hd_perf_event_read(counter->descriptor - 1, &now))
        return;
    hd_counter_record *record = hd_table_reach(&records, index);
    if (record) {
        record->enabled_ns += now.enabled_ns - counter->reading.enabled_ns;
        record->running_ns += now.running_ns - counter->reading.running_ns;
    }
    counter->reading = now;
    counter->counted = hd_perf_scaled(&now, now.count);
    counter->weight = hd_perf_scaled(&now, counter->period);
}

/* What no sample has claimed arose anywhere. */
static void settle(hd_thread *thread, hd_thread_counters *own)
{
    for (uint32_t i = 0; i < hd_counting.count; i++)
        read_counter(&own->each[i], i);
    if (!hd_thread_lock(thread))
        return;
    hd_node_id node = hd_path_marker(HD_NODE_ROOT, HD_MARKER_UNSAMPLED);
    for (uint32_t i = 0; i < hd_counting.count; i++) {
        uint64_t amount = own->each[i].descriptor ? hd_counter_owed(&own->each[i]) : 0;
        own->each[i].claimed += amount;
        if (amount)
            hd_metric_charge(&hd_counting.metrics[i], thread, (hd_place){node, node, HD_STATE_WORK},
                             amount);
    }
    hd_thread_unlock(thread);
}

static void close_counters(hd_thread *thread, hd_thread_counters *own)
{
    settle(thread, own);
    for (uint32_t i = 0; i < hd_counting.count; i++) {
        int descriptor = atomic_exchange(&own->each[i].descriptor, 0) - 1;
        if (descriptor >= 0)
            hd_file_close(descriptor);
    }
    own->tid = 0;
}

/* The clocks of time matter more, so half of the descriptors are left to them. */
static int open_counter(const hd_counter *counter, int tid, uint64_t period)
{
    int descriptor = hd_clocks_own_descriptors()
                         ? hd_perf_event_open(&counter->event, tid, period, hd_tick_signal)
                         : -EPERM;
    if (descriptor >= 0 && (uint64_t)descriptor > hd_os_limit(RLIMIT_NOFILE) / 2) {
        hd_file_close(descriptor);
        descriptor = -EMFILE;
    }
    if (descriptor < 0 && descriptor != -ESRCH)
        HD_NOTICE("some threads' ", counter->name,
                  " are missing, as the counter could not be opened.\n",
                  descriptor == -EMFILE ? "Raise `ulimit -n`, or give fewer counters."
                                        : "Run `heddle info` on the job's hosts to see theirs.");
    return descriptor;
}

/* A thread that takes over another's number does like work, and so keeps its periods. But it must
 * get some signals in a life as short as that one's. */
static void open_counters(hd_thread_counters *own, int tid)
{
    own->signal = hd_tick_signal;
    own->read_at_cpu_ns = 0;
    for (uint32_t i = 0; i < hd_counting.count; i++) {
        hd_thread_counter *counter = &own->each[i];
        counter->period =
            HD_MAX(HD_MIN(counter->period, counter->reading.count / SIGNALS_IN_A_LIFE | 1),
                   hd_counting.counters[i].first_period);
        counter->wanted_period = counter->weight = counter->period;
        counter->counted = counter->claimed = 0;
        counter->reading = (hd_perf_reading){0};
        counter->batch_start_ns =
            counter->signals ? counter->batch_start_ns : hd_process_elapsed_ns();
        int descriptor = open_counter(&hd_counting.counters[i], tid, counter->period);
        counter->descriptor = HD_MAX(descriptor, -1) + 1;
    }
    own->tid = tid;
}

/* A reading interrupts the thread, so they grow rare once the scale is known. */
static void tune(const hd_thread *thread, hd_thread_counters *own)
{
    uint64_t cpu_ns = thread->ledger.seen_cpu_ns;
    bool is_due = cpu_ns > own->read_at_cpu_ns + HD_MIN(own->read_at_cpu_ns, READING_INTERVAL_NS);
    own->read_at_cpu_ns = is_due ? cpu_ns : own->read_at_cpu_ns;
    for (uint32_t i = 0; i < hd_counting.count; i++) {
        hd_thread_counter *counter = &own->each[i];
        uint64_t period = counter->wanted_period;
        bool is_new = counter->descriptor && period != counter->period;
        if (is_new) {
            hd_perf_event_set_period(counter->descriptor - 1, period);
            counter->is_period_new = !hd_counting.counters[i].is_clock;
            counter->period = period;
        }
        if (is_new || is_due)
            read_counter(counter, i);
    }
}

static void update(hd_thread *thread, bool is_settling)
{
    hd_thread_counters *own = hd_thread_storage(thread, &hd_counting.key);
    int tid = thread->phase == HD_THREAD_RUNNING ? thread->tid : 0;
    if (own && own->tid && (own->tid != tid || own->signal != hd_tick_signal))
        close_counters(thread, own);
    if (!own || !tid)
        return;
    if (!own->tid)
        open_counters(own, tid);
    else if (is_settling)
        settle(thread, own);
    else
        tune(thread, own);
}

static void monitor_sleep(__attribute__((unused)) uint64_t *wake_ns)
{
    bool is_settling = hd_counting.wants_settling;
    for (uint32_t number = 0; hd_counting.count && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        if (thread)
            update(thread, is_settling);
    }
    if (is_settling)
        hd_counting.wants_settling = false;
}

static void monitor_start(__attribute__((unused)) uint64_t elapsed_ns)
{
    hd_counting.has_no_monitor = false;
}

static void monitor_end(__attribute__((unused)) uint64_t elapsed_ns)
{
    for (uint32_t number = 0; hd_counting.count && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        hd_thread_counters *own =
            thread ? hd_thread_storage_if_any(thread, &hd_counting.key) : NULL;
        if (own && own->tid)
            close_counters(thread, own);
    }
    hd_counting.has_no_monitor = true;
}

static void process_start(bool forked)
{
    const char *text = forked ? NULL : getenv(HD_VARIABLE_EVENTS);
    while (text && hd_counting.count < HD_COUNTERS_MAX &&
           hd_counter_read(&text, &hd_counting.counters[hd_counting.count])) {
        hd_counting.metrics[hd_counting.count] =
            hd_counter_metric(&hd_counting.counters[hd_counting.count]);
        hd_counting.count++;
    }
    if (hd_counting.count == 0)
        return;
    hd_counting.has_no_monitor = hd_counting.wants_settling = false;
    hd_monitor_insist();
    hd_table_init(&records, hd_process_segment(), HD_KIND_COUNTER, HD_OWNER_PROCESS,
                  sizeof(hd_counter_record), HD_COUNTERS_MAX);
    for (uint32_t i = 0; i < hd_counting.count; i++) {
        hd_counter_record *record = hd_table_reach(&records, i);
        if (record)
            record->metric = hd_counting.metrics[i];
    }
}

const hd_service hd_service_counters = {.process_start = process_start,
                                        .process_end = hd_counters_await_settling,
                                        .thread_ready = hd_counters_await_opening,
                                        .monitor_start = monitor_start,
                                        .monitor_end = monitor_end,
                                        .monitor_sleep = monitor_sleep};
