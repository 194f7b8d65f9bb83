#include "inject/interpose/system.h"

#include "core/os/clock.h"
#include "core/os/task.h"
#include "core/os/ticker.h"
#include "core/unwind/modules.h"
#include "inject/fault/snapshot.h"
#include "inject/interpose/linux/signal_masks.h"
#include "inject/interpose/signals.h"
#include "inject/interpose/thread_wrappers.h"
#include "inject/sample/linux/ticks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/auxv.h>

/* Of a stack's stated size, libc may take this much for its guard and its own data. */
#define STACK_MARGIN_BYTES (12 << 10)
#define LARGEST_MAIN_STACK_BYTES (4ULL << 30)

extern void *__libc_stack_end;

/* Weak, so that a C program needs no C++ library. */
extern const void *__cxa_current_exception_type(void) __attribute__((weak, visibility("default")));

static pthread_key_t end_key;

const char *hd_program_path(void)
{
    const hd_module *module = hd_module_find(getauxval(AT_ENTRY));
    return module ? module->path : program_invocation_name;
}

hd_stack_bounds hd_main_stack_bounds(void)
{
    uintptr_t high = (uintptr_t)__libc_stack_end + sizeof(void *);
    return (hd_stack_bounds){high - HD_MIN(hd_os_limit(RLIMIT_STACK), LARGEST_MAIN_STACK_BYTES),
                             high};
}

/* pthread_getattr_np would allocate. glibc keeps a thread's handle at the top of its stack. */
hd_stack_bounds hd_created_stack_bounds(const hd_thread *self)
{
    uintptr_t high = (uintptr_t)pthread_self();
    return (hd_stack_bounds){high - self->stack_size + STACK_MARGIN_BYTES, high};
}

bool hd_system_prepare_first_thread(void)
{
    static bool has_key;
    has_key = has_key || pthread_key_create(&end_key, hd_end_thread) == 0;
    return has_key;
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    size_t size = 0;
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

void hd_system_prepare_thread(hd_thread *child, const pthread_attr_t *attributes)
{
    child->stack_size = child->start_routine ? stack_size_of(attributes) : 0;
    child->tick_seems_blocked = hd_signals_tick_seems_blocked();
}

void hd_system_begin_thread(hd_thread *self)
{
    hd_signals_admit_ticks(self->tick_seems_blocked);
    pthread_setspecific(end_key, self);
    self->ledger.switches = self->start_routine ? (hd_switches){0} : hd_os_switches();
    hd_clocks_open_stopgap(self);
}

void hd_system_await_thread(int tid)
{
    for (int tries = 0; tries < 1000 && hd_os_signal_thread(tid, 0); tries++)
        hd_os_sleep(20 * HD_MICROSECOND);
}

void hd_system_before_exec(void)
{
    hd_signals_make_mask_true();
}

void hd_system_after_failed_exec(void)
{
    if (hd_signals_tick_seems_blocked())
        hd_signals_admit_ticks(true);
}

static bool drop_own_tick(__attribute__((unused)) int signal, siginfo_t *info,
                          __attribute__((unused)) void *context)
{
    return hd_tick_source_of(info) != HD_TICK_FOREIGN;
}

void hd_system_prepare_for_crashes(hd_crash_settings *settings)
{
    settings->exception_type = __cxa_current_exception_type;
    settings->abort_message = dlsym(RTLD_DEFAULT, "__abort_msg");
    Dl_info info;
    void *code = dlsym(RTLD_NEXT, "abort"), *entry = NULL;
    if (code && dladdr1(code, &info, &entry, RTLD_DL_SYMENT) && entry)
        settings->abort_code = (hd_address_range){
            (uintptr_t)code, (uintptr_t)code + ((const ElfW(Sym) *)entry)->st_size};
    hd_signals_watch_ticks(hd_snapshot_on_tick, drop_own_tick);
}

/* The first thread holds it, so that it is cut before the launcher can see a descriptor close. */
void hd_system_hold_lifeline(pthread_mutex_t *lifeline)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    if (pthread_mutex_init(lifeline, &kind) == 0)
        (void)pthread_mutex_trylock(lifeline);
    pthread_mutexattr_destroy(&kind);
}

void hd_system_release_lifeline(pthread_mutex_t *lifeline)
{
    pthread_mutex_unlock(lifeline);
}
