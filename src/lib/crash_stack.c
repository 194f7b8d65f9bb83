/* A stack for the crash handler on each thread that asks, freed as the thread ends. */
#include <heddle/backtrace.h>
#include <heddle/crash.h>

#include "core/base/attributes.h"
#include "core/os/crash_handler.h"
#include "core/os/memory.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

static pthread_key_t key;
static int key_error;

static void free_stack(void *stack)
{
    if (hd_signal_stack_withdraw(sigaltstack, stack))
        hd_os_unmap(stack, HD_SIGNAL_STACK_BYTES);
}

static void make_key(void)
{
    key_error = pthread_key_create(&key, free_stack);
}

HD_EXPORT int heddle_crash_prepare_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    if (key_error)
        return key_error;
    /* A first backtrace takes memory, on macOS from the heap, which may be what crashes. */
    heddle_backtrace(&(uintptr_t){0}, 1);
    void *stack = pthread_getspecific(key);
    if (!stack && !(stack = hd_os_map(HD_SIGNAL_STACK_BYTES)))
        return ENOMEM;
    pthread_setspecific(key, stack);
    return hd_signal_stack_offer(sigaltstack, stack) == 0 ? 0 : errno;
}
