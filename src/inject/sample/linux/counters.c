/* Signal-safe. */
#include "inject/sample/linux/counters.h"

#include "core/os/bell.h"
#include "core/os/task.h"
#include "inject/runtime/checkpointer.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/sample/metrics.h"
#include "inject/sample/path.h"

/* A period grows after each batch of signals that came too quickly, and never falls. The kernel's
 * own way of keeping a rate would give the events of one phase to the next. */
#define BATCH 64
#define WANTED_BATCH_NS (BATCH * 10 * HD_MILLISECOND)
#define STORMY_BATCH_NS (BATCH * 200 * HD_MICROSECOND)
#define STORMY_GROWTH 8
#define PATIENCE_NS HD_SECOND
#define NAP_NS (30 * HD_MICROSECOND)

hd_process_counters hd_counting = {.key = {.size = sizeof(hd_thread_counters)}};

hd_thread_counter *hd_counter_signalled(hd_thread *self, int descriptor)
{
    hd_thread_counters *own = hd_thread_storage_if_any(self, &hd_counting.key);
    for (uint32_t i = 0; own && i < hd_counting.count; i++) {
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
            hd_bell_ring(&hd_process_mailbox()->bell);
        }
        return counter;
    }
    return NULL;
}

void hd_counter_sample(hd_thread *self, hd_thread_counter *counter, const void *context)
{
    /* An ending charges all that is owed, so a later sample would count its events twice. */
    if (hd_checkpointer_is_ending())
        return;
    const hd_thread_counters *own = hd_thread_storage_if_any(self, &hd_counting.key);
    ptrdiff_t index = counter - own->each;
    uint64_t weight = counter->weight;
    uint64_t least = atomic_exchange(&counter->is_period_new, false) ? 0 : weight;
    /* A clock also runs in the kernel, where it does not signal, so it makes up for nothing. */
    uint64_t amount = hd_counting.counters[index].is_clock
                          ? least
                          : HD_MAX(least, HD_MIN(hd_counter_owed(counter), 2 * weight));
    counter->claimed += amount;
    if (amount == 0 || hd_process_paused)
        return;
    hd_registers registers;
    hd_registers_from_context(&registers, context);
    bool complete;
    hd_place place =
        hd_tracer_locate(self->sample_tracer, self, &registers, HD_SAMPLE_RUNNING, &complete);
    hd_metric_charge(&hd_counting.metrics[index], self, place, amount);
}

/* Whether to wait on for the monitor, after a nap. One that is too slow is not awaited again. */
static bool nap_until(uint64_t deadline_ns)
{
    if (hd_counting.has_no_monitor)
        return false;
    hd_bell_ring(&hd_process_mailbox()->bell);
    hd_os_sleep(NAP_NS);
    if (hd_os_now_ns() < deadline_ns)
        return true;
    hd_counting.has_no_monitor = true;
    HD_NOTICE("heddle's own thread did not attend to the counters in time, so some events are "
              "missing.\nLeave it a processor, and room below `ulimit -u`.");
    return false;
}

/* Else the thread's first events would be missed, and all those of a brief one. */
void hd_counters_await_opening(hd_thread *self)
{
    const hd_thread_counters *own =
        hd_counting.count ? hd_thread_storage(self, &hd_counting.key) : NULL;
    uint64_t deadline_ns = own ? hd_os_now_ns() + PATIENCE_NS : 0;
    while (own && own->tid != self->tid && nap_until(deadline_ns))
        continue;
}

void hd_counters_await_settling(__attribute__((unused)) hd_ending ending)
{
    if (hd_counting.count == 0 || hd_counting.has_no_monitor || hd_os_tid() == hd_monitor_tid)
        return;
    hd_counting.wants_settling = true;
    for (uint64_t deadline_ns = hd_os_now_ns() + PATIENCE_NS;
         hd_counting.wants_settling && nap_until(deadline_ns);)
        continue;
}
