/* The empty functions here serve Linux's tick signal, namespaces and robust mutexes. */
#include "inject/interpose/system.h"

#include "core/os/darwin/macho_image.h"
#include "core/unwind/module_table.h"
#include "inject/interpose/thread_wrappers.h"

#include <crt_externs.h>
#include <dlfcn.h>
#include <stdlib.h>

#define UNUSED __attribute__((unused))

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

bool hd_system_prepare_first_thread(void)
{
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
    ending.__routine = hd_end_thread;
    struct __darwin_pthread_handler_rec **last = &pthread_self()->__cleanup_stack;
    while (*last)
        last = &(*last)->__next;
    *last = &ending;
}

void hd_system_await_thread(UNUSED int tid)
{
}

pid_t hd_system_fork(pid_t (*libc_fork)(void))
{
    return libc_fork();
}

void hd_system_before_exec(void)
{
}

void hd_system_after_failed_exec(void)
{
}

void hd_system_prepare_for_crashes(hd_crash_settings *settings)
{
    settings->exception_type =
        (const void *(*)(void))(uintptr_t)dlsym(RTLD_DEFAULT, "__cxa_current_exception_type");
    dlerror();
    hd_module_hold hold;
    if (hd_module_hold_take(&hold, (uintptr_t)abort, true) != HD_HOLD_TAKEN)
        return;
    settings->abort_code = hd_macho_image_function(hold.image, (uintptr_t)abort);
    hd_module_hold_release(&hold);
}

void hd_system_hold_lifeline(UNUSED pthread_mutex_t *lifeline)
{
}

void hd_system_release_lifeline(UNUSED pthread_mutex_t *lifeline)
{
}
