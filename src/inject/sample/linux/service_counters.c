/* Signal-safe. */
#include "core/format/counters.h"
#include "core/os/file.h"
#include "core/os/resource_limit.h"
#include "core/os/task.h"
#include "core/os/ticker.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/sample/clocks.h"
#include "inject/sample/linux/counters.h"
#include "inject/sample/metrics.h"
#include "inject/sample/path.h"

#include <errno.h>
#include <stdlib.h>

/* A period grows after each batch of signals that came too quickly, and never falls. The kernel's
 * own way of keeping a rate would give the events of one phase to the next. */
#define BATCH 128
#define WANTED_BATCH_NS (BATCH * 10 * HD_MILLISECOND)
#define STORMY_BATCH_NS (BATCH * 200 * HD_MICROSECOND)
#define STORMY_GROWTH 8
#define SIGNALS_IN_A_LIFE 8
#define PATIENCE_NS HD_SECOND
#define NAP_NS (30 * HD_MICROSECOND)
#define READING_INTERVAL_NS HD_SECOND

struct hd_thread_counter {
    _Atomic int descriptor;           /* plus one, or 0 */
    _Atomic uint64_t weight, counted; /* scaled: one period, and all as of the last reading */
    _Atomic uint64_t wanted_period;
    _Atomic bool is_period_new; /* The kernel may then signal at the very next event. */

    /* The monitor's. */
    uint64_t period;
    hd_perf_reading reading;

    /* Under the thread's lock. */
    uint64_t claimed;

    /* The handler's. */
    uint64_t batch_start_ns;
    uint32_t signals;
};

typedef struct {
    _Atomic int tid; /* for which they were opened, or 0 */
    int signal;
    uint64_t read_at_cpu_ns;
    hd_thread_counter each[HD_COUNTERS_MAX];
} thread_counters;

static hd_storage_key key = {.size = sizeof(thread_counters)};
static hd_counter counters[HD_COUNTERS_MAX];
static hd_metric metrics[HD_COUNTERS_MAX];
static uint32_t count;
static hd_table records;
static _Atomic bool has_no_monitor, wants_settling;

hd_thread_counter *hd_counter_signalled(hd_thread *self, int descriptor)
{
    thread_counters *own = hd_thread_storage_if_any(self, &key);
    for (uint32_t i = 0; own && i < count; i++) {
        hd_thread_counter *counter = &own->each[i];
        if (counter->descriptor != descriptor + 1)
            continue;
        if (++counter->signals % BATCH)
            return counter;
        uint64_t now_ns = hd_process_elapsed_ns(), taken_ns = now_ns - counter->batch_start_ns;
        counter->batch_start_ns = now_ns;
        if (taken_ns < WANTED_BATCH_NS && counter->wanted_period == counter->period) {
            /* An odd period is less likely to keep step with a loop. */
            counter->wanted_period =
                counter->period * (taken_ns < STORMY_BATCH_NS ? STORMY_GROWTH : 2) + 1;
            hd_monitor_wake();
        }
        return counter;
    }
    return NULL;
}

static uint64_t owed(const hd_thread_counter *counter)
{
    uint64_t counted = counter->counted;
    return counted - HD_MIN(counter->claimed, counted);
}

void hd_counter_sample(hd_thread *self, hd_thread_counter *counter, const void *context)
{
    /* An ending charges all that is owed, so a later sample would count its events twice. */
    if (hd_checkpointer_is_ending())
        return;
    const thread_counters *own = hd_thread_storage_if_any(self, &key);
    ptrdiff_t index = counter - own->each;
    uint64_t weight = counter->weight;
    uint64_t least = atomic_exchange(&counter->is_period_new, false) ? 0 : weight;
    /* A clock also runs in the kernel, where it does not signal, so it makes up for nothing. */
    uint64_t amount =
        counters[index].is_clock ? least : HD_MAX(least, HD_MIN(owed(counter), 2 * weight));
    counter->claimed += amount;
    if (amount == 0 || hd_process_paused)
        return;
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    bool complete;
    hd_place place =
        hd_tracer_locate(self->sample_tracer, self, &registers, HD_SAMPLE_RUNNING, &complete);
    hd_metric_charge(&metrics[index], self, place, amount);
}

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
static void settle(hd_thread *thread, thread_counters *own)
{
    for (uint32_t i = 0; i < count; i++)
        read_counter(&own->each[i], i);
    if (!hd_thread_lock(thread))
        return;
    hd_node_id node = hd_path_marker(HD_NODE_ROOT, HD_MARKER_UNSAMPLED);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t amount = own->each[i].descriptor ? owed(&own->each[i]) : 0;
        own->each[i].claimed += amount;
        if (amount)
            hd_metric_charge(&metrics[i], thread, (hd_place){node, node, HD_STATE_WORK}, amount);
    }
    hd_thread_unlock(thread);
}

static void close_counters(hd_thread *thread, thread_counters *own)
{
    settle(thread, own);
    for (uint32_t i = 0; i < count; i++) {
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
static void open_counters(thread_counters *own, int tid)
{
    own->signal = hd_tick_signal;
    own->read_at_cpu_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        hd_thread_counter *counter = &own->each[i];
        counter->period =
            HD_MAX(HD_MIN(counter->period, counter->reading.count / SIGNALS_IN_A_LIFE | 1),
                   counters[i].first_period);
        counter->wanted_period = counter->weight = counter->period;
        counter->counted = counter->claimed = 0;
        counter->reading = (hd_perf_reading){0};
        counter->batch_start_ns =
            counter->signals ? counter->batch_start_ns : hd_process_elapsed_ns();
        int descriptor = open_counter(&counters[i], tid, counter->period);
        counter->descriptor = HD_MAX(descriptor, -1) + 1;
    }
    own->tid = tid;
}

/* A reading interrupts the thread, so they grow rare once the scale is known. */
static void tune(const hd_thread *thread, thread_counters *own)
{
    uint64_t cpu_ns = thread->ledger.seen_cpu_ns;
    bool is_due = cpu_ns > own->read_at_cpu_ns + HD_MIN(own->read_at_cpu_ns, READING_INTERVAL_NS);
    own->read_at_cpu_ns = is_due ? cpu_ns : own->read_at_cpu_ns;
    for (uint32_t i = 0; i < count; i++) {
        hd_thread_counter *counter = &own->each[i];
        uint64_t period = counter->wanted_period;
        bool is_new = counter->descriptor && period != counter->period;
        if (is_new) {
            hd_perf_event_set_period(counter->descriptor - 1, period);
            counter->is_period_new = !counters[i].is_clock;
            counter->period = period;
        }
        if (is_new || is_due)
            read_counter(counter, i);
    }
}

static void update(hd_thread *thread, bool is_settling)
{
    thread_counters *own = hd_thread_storage(thread, &key);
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
    bool is_settling = wants_settling;
    for (uint32_t number = 0; count && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        if (thread)
            update(thread, is_settling);
    }
    if (is_settling)
        wants_settling = false;
}

static void monitor_start(__attribute__((unused)) uint64_t elapsed_ns)
{
    has_no_monitor = false;
}

static void monitor_end(__attribute__((unused)) uint64_t elapsed_ns)
{
    for (uint32_t number = 0; count && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        thread_counters *own = thread ? hd_thread_storage_if_any(thread, &key) : NULL;
        if (own && own->tid)
            close_counters(thread, own);
    }
    has_no_monitor = true;
}

static void process_start(bool forked)
{
    const char *text = forked ? NULL : getenv(HD_VARIABLE_EVENTS);
    while (text && count < HD_COUNTERS_MAX && hd_counter_read(&text, &counters[count])) {
        metrics[count] = hd_counter_metric(&counters[count]);
        count++;
    }
    if (count == 0)
        return;
    has_no_monitor = wants_settling = false;
    hd_monitor_insist();
    hd_table_init(&records, hd_process_segment(), HD_KIND_COUNTER, HD_OWNER_PROCESS,
                  sizeof(hd_counter_record), HD_COUNTERS_MAX);
    for (uint32_t i = 0; i < count; i++) {
        hd_counter_record *record = hd_table_reach(&records, i);
        if (record)
            record->metric = metrics[i];
    }
}

/* Whether to wait on for the monitor, after a nap. One that is too slow is not awaited again. */
static bool nap_until(uint64_t deadline_ns)
{
    if (has_no_monitor)
        return false;
    hd_monitor_wake();
    hd_os_sleep(NAP_NS);
    if (hd_os_now_ns() < deadline_ns)
        return true;
    has_no_monitor = true;
    HD_NOTICE("heddle's own thread did not attend to the counters in time, so some events are "
              "missing.\nLeave it a processor, and room below `ulimit -u`.");
    return false;
}

/* Else the thread's first events would be missed, and all those of a brief one. */
static void thread_ready(hd_thread *self)
{
    const thread_counters *own = count ? hd_thread_storage(self, &key) : NULL;
    uint64_t deadline_ns = own ? hd_os_now_ns() + PATIENCE_NS : 0;
    while (own && own->tid != self->tid && nap_until(deadline_ns))
        continue;
}

static void process_end(__attribute__((unused)) hd_ending ending)
{
    if (count == 0 || has_no_monitor || hd_os_tid() == hd_monitor_tid)
        return;
    wants_settling = true;
    for (uint64_t deadline_ns = hd_os_now_ns() + PATIENCE_NS;
         wants_settling && nap_until(deadline_ns);)
        continue;
}

const hd_service hd_service_counters = {.process_start = process_start,
                                        .process_end = process_end,
                                        .thread_ready = thread_ready,
                                        .monitor_start = monitor_start,
                                        .monitor_end = monitor_end,
                                        .monitor_sleep = monitor_sleep};
