/* Reads the kernel's own count of each thread's time in it, as the thread starts and ends. Samples
 * say only where that time was spent. Signal-safe. */
#include "core/format/kernel_ticks.h"
#include "inject/runtime/process.h"
#include "inject/sample/sampler.h"

static hd_table table;

static void process_start(__attribute__((unused)) bool forked)
{
    hd_table_init(&table, hd_process_segment(), HD_KIND_KERNEL_TICKS, HD_OWNER_PROCESS,
                  sizeof(hd_kernel_ticks_record), HD_THREADS_MAX);
}

/* The sampler has just read the thread's exact clock. NULL where the system has no counts. */
static hd_kernel_ticks_record *read_ticks(const hd_thread *thread, hd_kernel_ticks *now)
{
    hd_ticked_time time;
    if (!hd_sampler_is_on() || !hd_os_thread_ticked_time(thread->tid, &time))
        return NULL;
    *now = (hd_kernel_ticks){time.user_ns, time.kernel_ns, thread->ledger.seen_cpu_ns};
    return hd_table_reach(&table, thread->number);
}

static void thread_start(hd_thread *thread)
{
    hd_kernel_ticks now;
    hd_kernel_ticks_record *record = read_ticks(thread, &now);
    if (record)
        record->seen = now;
}

static void thread_settle(hd_thread *thread)
{
    hd_kernel_ticks now;
    hd_kernel_ticks_record *record = hd_process_paused ? NULL : read_ticks(thread, &now);
    if (!record)
        return;
    record->sum.user_ns += now.user_ns - HD_MIN(record->seen.user_ns, now.user_ns);
    record->sum.kernel_ns += now.kernel_ns - HD_MIN(record->seen.kernel_ns, now.kernel_ns);
    record->sum.cpu_ns += now.cpu_ns - HD_MIN(record->seen.cpu_ns, now.cpu_ns);
    record->seen = now;
}

const hd_service hd_service_kernel_ticks = {
    .process_start = process_start, .thread_start = thread_start, .thread_settle = thread_settle};
