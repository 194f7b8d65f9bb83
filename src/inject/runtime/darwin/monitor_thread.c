/* Thread-locals here need libc's own threads. */
#include "inject/runtime/monitor_thread.h"

#include "inject/runtime/libc_thread.h"

void hd_monitor_thread_prepare(void)
{
}

void hd_monitor_thread_show(void)
{
}

int hd_monitor_thread_start(void (*run)(void), _Atomic int32_t *tid,
                            __attribute__((unused)) bool is_modest)
{
    return hd_libc_thread_start(run, tid);
}

void hd_monitor_thread_join(void)
{
    hd_libc_thread_join();
}
