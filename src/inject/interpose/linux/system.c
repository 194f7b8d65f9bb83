#include "inject/interpose/system.h"

#include "core/os/resource_limit.h"
#include "core/unwind/modules.h"
#include "inject/interpose/signal_masks.h"

#include <errno.h>
#include <sys/auxv.h>

/* Of a stack's stated size, libc may take this much for its guard and its own data. */
#define STACK_MARGIN_BYTES (12 << 10)
#define LARGEST_MAIN_STACK_BYTES (4ULL << 30)

extern void *__libc_stack_end;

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

bool hd_system_prepare_first_thread(void (*end)(void *unused))
{
    static bool has_key;
    has_key = has_key || pthread_key_create(&end_key, end) == 0;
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
}
