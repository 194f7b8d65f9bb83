/* Records the processor time of the monitor thread, for the report's account of heddle's own cost.
 * Signal-safe. */
#include "core/os/clock.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

/* Only a process that is killed shows a figure that old. */
#define INTERVAL_NS HD_SECOND

static hd_table table;
static _Atomic uint64_t *_Atomic total_ns; /* NULL until the monitor's first look */
static _Atomic uint64_t earlier_ns;        /* of monitors that had to step aside */
static uint64_t due_ns;

static void start(__attribute__((unused)) bool forked)
{
    total_ns = NULL;
    due_ns = 0;
}

static void monitor_start(__attribute__((unused)) uint64_t elapsed_ns)
{
    earlier_ns = total_ns ? *total_ns : 0;
}

static void read_clock(void)
{
    uint64_t cpu_ns;
    if (total_ns && hd_os_thread_cpu_ns(hd_monitor_tid, &cpu_ns))
        *total_ns = earlier_ns + cpu_ns;
}

static void tick(uint64_t elapsed_ns)
{
    if (elapsed_ns < due_ns)
        return;
    if (!due_ns) {
        hd_table_init(&table, hd_process_segment(), HD_KIND_MONITOR_TIME, HD_OWNER_PROCESS,
                      sizeof(uint64_t), 1);
        total_ns = hd_table_reach(&table, 0);
    }
    due_ns = elapsed_ns + INTERVAL_NS;
    read_clock();
}

static void end(__attribute__((unused)) hd_ending ending)
{
    read_clock();
}

const hd_service hd_service_own_time = {
    .process_start = start, .process_end = end, .monitor_start = monitor_start, .tick = tick};
