/* Masks: many programs block every signal in their workers, which would stop the ticks. Until the
 * program has a handler for the tick signal, it stays unblocked and only seems blocked. */
#include "inject/interpose/signal_masks.h"

#include "core/base/attributes.h"
#include "core/os/ticker.h"
#include "inject/runtime/real_calls.h"
#include "inject/runtime/thread.h"

#include <errno.h>

static _Thread_local bool tick_seems_blocked;

sigset_t hd_signals_union(const sigset_t *one, const sigset_t *other)
{
    sigset_t both;
    sigorset(&both, one, other);
    return both;
}

bool hd_signals_tick_seems_blocked(void)
{
    return tick_seems_blocked;
}

static bool mask_tick(int how)
{
    sigset_t tick, old;
    sigemptyset(&tick);
    sigaddset(&tick, HD_TICK_SIGNAL);
    hd_real_pthread_sigmask(how, &tick, &old);
    return sigismember(&old, HD_TICK_SIGNAL);
}

void hd_signals_make_mask_true(void)
{
    if (tick_seems_blocked)
        mask_tick(SIG_BLOCK);
}

void hd_signals_stop_pretending(void)
{
    hd_signals_make_mask_true();
    tick_seems_blocked = false;
}

void hd_signals_admit_ticks(bool blocked)
{
    if (hd_tick_signal == HD_TICK_SIGNAL)
        tick_seems_blocked = mask_tick(SIG_UNBLOCK) || blocked;
    else if (blocked)
        mask_tick(SIG_BLOCK);
}

void hd_signals_resume_pretending(void)
{
    if (tick_seems_blocked)
        hd_signals_admit_ticks(true);
}

HD_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    bool seemed_blocked = tick_seems_blocked;
    bool names_tick = set && sigismember(set, HD_TICK_SIGNAL);
    bool pretends =
        names_tick && how != SIG_UNBLOCK && hd_thread_self && hd_tick_signal == HD_TICK_SIGNAL;
    sigset_t without_tick;
    if (pretends) {
        without_tick = *set;
        sigdelset(&without_tick, HD_TICK_SIGNAL);
    }
    int error = hd_real_pthread_sigmask(how, pretends ? &without_tick : set, old);
    if (error)
        return error;
    if (names_tick || (set && how == SIG_SETMASK))
        tick_seems_blocked = pretends;
    if (old && seemed_blocked)
        sigaddset(old, HD_TICK_SIGNAL);
    return 0;
}

HD_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int error = pthread_sigmask(how, set, old);
    if (error)
        errno = error;
    return error ? -1 : 0;
}
