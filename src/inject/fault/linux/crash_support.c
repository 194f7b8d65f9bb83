#include "inject/fault/crash_support.h"

#include "core/os/ticker.h"
#include "core/unwind/fde.h"
#include "core/unwind/module_table.h"
#include "inject/fault/snapshot.h"
#include "inject/interpose/signals.h"

#include <dlfcn.h>

/* Weak, so that a C program needs no C++ library. */
extern const void *__cxa_current_exception_type(void) __attribute__((weak, visibility("default")));

static bool drop_own_tick(__attribute__((unused)) int signal, siginfo_t *info,
                          __attribute__((unused)) void *context)
{
    return hd_tick_source_of(info) != HD_TICK_FOREIGN;
}

/* By its unwind data, since dladdr would read every symbol of libc. */
static hd_address_range function_at(uintptr_t address)
{
    hd_module_hold hold;
    hd_fde fde;
    if (hd_module_hold_take(&hold, address, true) != HD_HOLD_TAKEN)
        return (hd_address_range){0};
    bool is_found = hd_fde_find(&fde, hold.image, address);
    hd_module_hold_release(&hold);
    return is_found ? fde.function : (hd_address_range){0};
}

void hd_crash_prepare(hd_crash_settings *settings)
{
    settings->exception_type = __cxa_current_exception_type;
    settings->abort_message = dlsym(RTLD_DEFAULT, "__abort_msg");
    settings->abort_code = function_at((uintptr_t)dlsym(RTLD_NEXT, "abort"));
    hd_signals_watch_ticks(hd_snapshot_on_tick, drop_own_tick);
}

/* The first thread holds it, so that it is cut before the launcher can see a descriptor close. */
void hd_lifeline_hold(pthread_mutex_t *lifeline)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    if (pthread_mutex_init(lifeline, &kind) == 0)
        (void)pthread_mutex_trylock(lifeline);
    pthread_mutexattr_destroy(&kind);
}

void hd_lifeline_release(pthread_mutex_t *lifeline)
{
    pthread_mutex_unlock(lifeline);
}
