/* Sampling needs no signal here, so the program's masks are left alone. */
#include "inject/interpose/signals.h"

#include <pthread.h>

void hd_signals_move_ticks(void)
{
}

sigset_t hd_signals_block_all(void)
{
    sigset_t all, kept;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &kept);
    return kept;
}

void hd_signals_restore(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

sigset_t hd_signals_union(const sigset_t *one, const sigset_t *other)
{
    return *one | *other;
}
