/* Compares the process's processor time with that of the threads that heddle knows, and says so if
 * others did real work: libc starts some for timers and asynchronous I/O. Signal-safe. */
#include "core/os/clock.h"
#include "core/os/task.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#define UNSEEN_PART_OF_A_THREAD_NS (200 * HD_MICROSECOND)
#define WORTH_A_NOTICE_NS (100 * HD_MILLISECOND)
#define WORTH_A_NOTICE_DIVISOR 10

static _Atomic uint64_t ended_ns; /* or used before heddle started */

static uint64_t cpu_of(int tid)
{
    uint64_t cpu_ns = 0;
    hd_os_thread_cpu_ns(tid, &cpu_ns);
    return cpu_ns;
}

static void start(__attribute__((unused)) bool forked)
{
    uint64_t own_ns = cpu_of(hd_os_tid());
    ended_ns = hd_os_process_cpu_ns() - own_ns;
}

static void count_thread(hd_thread *thread)
{
    ended_ns += cpu_of(thread->tid) + UNSEEN_PART_OF_A_THREAD_NS;
}

static void end(__attribute__((unused)) hd_ending ending)
{
    int monitor_tid = hd_monitor_tid;
    uint64_t all_ns = hd_os_process_cpu_ns(), known_ns = monitor_tid ? cpu_of(monitor_tid) : 0;
    for (uint32_t number = 0; number < hd_thread_count(); number++) {
        const hd_thread *thread = hd_thread_at(number);
        if (thread && thread->phase == HD_THREAD_RUNNING)
            known_ns += cpu_of(thread->tid);
    }
    if (all_ns > known_ns + ended_ns + HD_MAX(WORTH_A_NOTICE_NS, all_ns / WORTH_A_NOTICE_DIVISOR))
        HD_NOTICE("over a tenth of a process's CPU time is missing: it went to threads that heddle "
                  "cannot follow.\nOnly those made by pthread_create or thrd_create are measured.");
}

const hd_service hd_service_census = {
    .process_start = start, .process_end = end, .thread_end = count_thread};
