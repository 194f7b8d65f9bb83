/* glibc's thrd_create does not go through pthread_create. */
#include "inject/interpose/startup.h"
#include "inject/interpose/thread_life.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"
#include "inject/runtime/service.h"

#include <errno.h>

/* As in <threads.h>. A library built on a glibc without it must work on a later one too. */
typedef int c11_routine(void *argument);
HD_EXPORT int thrd_create(pthread_t *handle, c11_routine *routine, void *argument);
#define C11_SUCCESS 0

HD_DEFINE_NEXT(thrd_create)

static int run_c11_thread(void *thread)
{
    hd_thread *self = hd_begin_created_thread(thread);
    return ((c11_routine *)self->start_routine)(self->start_argument);
}

static int create(pthread_t *handle, c11_routine *routine, void *argument)
{
    int result;
    unsigned tries = 0;
    do
        result = next_thrd_create()(handle, routine, argument);
    while (result != C11_SUCCESS && errno == EAGAIN && hd_monitor_give_way(&tries));
    if (result != C11_SUCCESS && hd_process_owns_segment())
        HD_SERVICES_CALL(thread_refused, (uintptr_t)routine);
    return result;
}

int thrd_create(pthread_t *handle, c11_routine *routine, void *argument)
{
    hd_start_once();
    hd_thread *child = hd_prepare_thread((uintptr_t)routine, argument, NULL);
    if (!child)
        return create(handle, routine, argument);
    int result = create(handle, run_c11_thread, child);
    if (result != C11_SUCCESS)
        hd_abandon_thread(child);
    return result;
}
