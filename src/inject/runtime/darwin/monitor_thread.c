/* Thread-locals here need libc's own threads. */
#include "inject/runtime/monitor_thread.h"

#include "core/os/task.h"
#include "inject/runtime/real_calls.h"

#include <stdatomic.h>

static pthread_t thread;
static void (*routine)(void);

static void *begin(void *tid)
{
    *(_Atomic int32_t *)tid = hd_os_tid();
    routine();
    return NULL;
}

void hd_monitor_thread_prepare(void)
{
}

int hd_monitor_thread_start(void (*run)(void), _Atomic int32_t *tid,
                            __attribute__((unused)) bool is_modest)
{
    routine = run;
    return -hd_real_pthread_create(&thread, NULL, begin, (void *)tid);
}

void hd_monitor_thread_join(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}
