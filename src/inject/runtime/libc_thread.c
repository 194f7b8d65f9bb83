#include "inject/runtime/libc_thread.h"

#include "core/os/task.h"
#include "inject/runtime/next.h"
#include "inject/runtime/real_calls.h"

#include <errno.h>

#define STACK_BYTES (512 << 10)

HD_DEFINE_NEXT(pthread_join)

static pthread_t thread;
static void (*routine)(void);

static void *begin(void *tid)
{
    hd_signals_block_all(); /* which lets libc's own through */
    *(_Atomic int32_t *)tid = hd_os_tid();
    routine();
    return NULL;
}

int hd_libc_thread_start(void (*run)(void), _Atomic int32_t *tid)
{
    int kept_errno = errno;
    routine = run;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    int error = hd_real_pthread_create(&thread, &small, begin, (void *)tid);
    pthread_attr_destroy(&small);
    /* The program's thread-locals come out of every thread's stack, and may not fit a small one. */
    if (error == EINVAL)
        error = hd_real_pthread_create(&thread, NULL, begin, (void *)tid);
    errno = kept_errno;
    return -error;
}

void hd_libc_thread_join(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    next_pthread_join()(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}
