/* Drives the sampler: sets each thread's clocks going, and has the monitor look at the sleeping. */
#include "core/base/string_builder.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/monitor.h"
#include "inject/sample/clocks.h"
#include "inject/sample/sampler.h"

static hd_tracer *monitors_tracer;
static uint64_t looked_ns;

static void process_start(bool forked)
{
    monitors_tracer = NULL;
    if (forked)
        return;
    const char *rate = hd_option(HD_OPTION_RATE);
    hd_sampler_configure(rate ? (int64_t)hd_read_number(&rate, 10) : -1);
    hd_paths_start();
    hd_clocks_configure();
}

static void thread_start(hd_thread *self)
{
    hd_sampler_begin(self);
    hd_clocks_begin_thread(self);
}

static void monitor_start(uint64_t elapsed_ns)
{
    looked_ns = elapsed_ns;
    hd_clocks_open();
}

static void monitor_end(__attribute__((unused)) uint64_t elapsed_ns)
{
    hd_clocks_close();
}

static void monitor_sleep(uint64_t *wake_ns)
{
    uint64_t due_ns = hd_clocks_update();
    *wake_ns = HD_MIN(*wake_ns, due_ns);
}

static void look(uint64_t elapsed_ns)
{
    hd_tracer *tracer = hd_sampler_is_on() ? hd_tracer_get(&monitors_tracer) : NULL;
    for (uint32_t number = 0; tracer && number < hd_thread_count(); number++) {
        hd_thread *thread = hd_thread_at(number);
        if (thread && hd_sampler_observe(thread, tracer, elapsed_ns - looked_ns))
            hd_monitor_stay_keen();
    }
    looked_ns = elapsed_ns;
}

const hd_service hd_service_sampler = {.process_start = process_start,
                                       .thread_start = thread_start,
                                       .thread_settle = hd_sampler_settle,
                                       .monitor_start = monitor_start,
                                       .monitor_end = monitor_end,
                                       .monitor_sleep = monitor_sleep,
                                       .tick = look};
