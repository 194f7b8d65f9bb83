#include "inject/interpose/system.h"

#include "core/unwind/modules.h"

#include <crt_externs.h>
#include <stdlib.h>

#define UNUSED __attribute__((unused))

static void (*end_thread)(void *unused);

const char *hd_program_path(void)
{
    const hd_module *module = hd_module_find((uintptr_t)_NSGetMachExecuteHeader());
    return module ? module->path : getprogname();
}

hd_stack_bounds hd_main_stack_bounds(void)
{
    uintptr_t high = (uintptr_t)pthread_get_stackaddr_np(pthread_self());
    return (hd_stack_bounds){high - pthread_get_stacksize_np(pthread_self()), high};
}

hd_stack_bounds hd_created_stack_bounds(UNUSED const hd_thread *self)
{
    return hd_main_stack_bounds();
}

bool hd_system_prepare_first_thread(void (*end)(void *unused))
{
    end_thread = end;
    return true;
}

void hd_system_prepare_thread(UNUSED hd_thread *child, UNUSED const pthread_attr_t *attributes)
{
}

/* A key's destructor would run after our thread-locals are freed. Clean-up handlers run before, at
 * every kind of end, so this does what pthread_cleanup_push does, outermost and never popped. */
void hd_system_begin_thread(UNUSED hd_thread *self)
{
    static _Thread_local struct __darwin_pthread_handler_rec ending;
    if (ending.__routine) /* in the child of a fork */
        return;
    ending.__routine = end_thread;
    struct __darwin_pthread_handler_rec **last = &pthread_self()->__cleanup_stack;
    while (*last)
        last = &(*last)->__next;
    *last = &ending;
}
