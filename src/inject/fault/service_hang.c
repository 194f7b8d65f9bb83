#include "core/base/string_builder.h"
#include "inject/fault/waits.h"
#include "inject/interpose/startup.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/service.h"

static void process_start(bool forked)
{
    static uint64_t hang_after_ns;
    const char *text = forked ? NULL : hd_option(HD_OPTION_HANG_AFTER);
    if (text)
        hang_after_ns = hd_read_number(&text, 10);
    hd_waits_start(hang_after_ns);
    if (hang_after_ns)
        hd_monitor_insist();
}

static void thread_start(hd_thread *thread)
{
    hd_wait_record *wait = hd_waits_are_kept() ? hd_wait_of(thread) : NULL;
    if (wait)
        wait->blocked = false;
}

const hd_service hd_service_hang = {.process_start = process_start,
                                    .process_end = hd_waits_end,
                                    .thread_start = thread_start,
                                    .tick = hd_waits_heartbeat};
