#include "inject/interpose/startup.h"
#include "inject/interpose/thread_life.h"
#include "inject/runtime/monitor.h"
#include "inject/runtime/next.h"
#include "inject/runtime/process.h"
#include "inject/runtime/real_calls.h"
#include "inject/runtime/service.h"

#include <errno.h>

HD_DEFINE_WRAPPED(pthread_create)

static void *run_posix_thread(void *thread)
{
    hd_thread *self = hd_begin_created_thread(thread);
    return ((void *(*)(void *))self->start_routine)(self->start_argument);
}

/* glibc also answers EAGAIN when it finds no memory for the stack, but errno then tells. */
static int create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                  void *argument)
{
    int error;
    unsigned tries = 0;
    do
        error = hd_real_pthread_create(handle, attributes, routine, argument);
    while (error == EAGAIN && errno == EAGAIN && hd_monitor_give_way(&tries));
    if (error == EAGAIN && hd_process_owns_segment())
        HD_SERVICES_CALL(thread_refused, (uintptr_t)routine);
    return error;
}

HD_EXPORT int HD_WRAPPER(pthread_create)(pthread_t *handle, const pthread_attr_t *attributes,
                                         void *(*routine)(void *), void *argument)
{
    hd_start_once(); /* other libraries' constructors may run before heddle's */
    hd_thread *child = hd_prepare_thread((uintptr_t)routine, argument, attributes);
    if (!child)
        return create(handle, attributes, routine, argument);
    int error = create(handle, attributes, run_posix_thread, child);
    if (error)
        hd_abandon_thread(child);
    return error;
}
