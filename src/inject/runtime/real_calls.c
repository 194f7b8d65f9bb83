#include "inject/runtime/real_calls.h"

#include "inject/runtime/next.h"

HD_DEFINE_NEXT(pthread_create)
HD_DEFINE_NEXT(pthread_sigmask)

void hd_real_calls_find(void)
{
    next_pthread_create();
    next_pthread_sigmask();
}

int hd_real_pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                           void *(*routine)(void *), void *argument)
{
    return next_pthread_create()(handle, attributes, routine, argument);
}

int hd_real_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return next_pthread_sigmask()(how, set, old);
}

sigset_t hd_signals_block_all(void)
{
    sigset_t all, kept;
    sigfillset(&all);
    next_pthread_sigmask()(SIG_SETMASK, &all, &kept);
    return kept;
}

void hd_signals_restore(const sigset_t *mask)
{
    next_pthread_sigmask()(SIG_SETMASK, mask, NULL);
}
