#include "core/os/exiting.h"

#include "core/os/darwin/calls.h"
#include "core/os/darwin/mach_thread.h"

#include <pthread.h>
#include <unistd.h>

/* No call queues a signal with its details. */
void hd_os_raise_again(int signal, __attribute__((unused)) const siginfo_t *info)
{
    HD_KEEP_ERRNO;
    if (pthread_kill(pthread_self(), signal) != 0) /* as on the threads of libdispatch */
        hd_os_signal_process(signal);
}

void hd_os_signal_process(int signal)
{
    HD_KEEP_ERRNO;
    kill(getpid(), signal);
}

uint64_t hd_os_hush(void)
{
    sigset_t all, kept;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &kept);
    return kept;
}

void hd_os_unhush(uint64_t mask)
{
    pthread_sigmask(SIG_SETMASK, &(sigset_t){(sigset_t)mask}, NULL);
}

bool hd_os_end_is_pending(void)
{
    sigset_t pending = 0;
    sigpending(&pending);
    return pending & (sigmask(SIGTERM) | sigmask(SIGINT) | sigmask(SIGHUP));
}

/* Mach does not say what a thread waits for, so no sleep is taken to be endless. */
hd_sleep hd_os_thread_sleep(int tid)
{
    hd_mach_thread_status status = hd_mach_thread_status_of(tid);
    return (hd_sleep){.kind =
                          status.exists && !status.is_runnable ? HD_SLEEP_PASSING : HD_SLEEP_NONE};
}

void hd_os_awaited_file(__attribute__((unused)) int tid,
                        __attribute__((unused)) const hd_sleep *sleep, char *name,
                        __attribute__((unused)) size_t capacity)
{
    *name = '\0';
}

/* No process here holds one. */
bool hd_lifeline_is_held(__attribute__((unused)) const void *mutex)
{
    return false;
}

/* A checkpoint from Linux may show the mark that its kernel left. */
bool hd_lifeline_is_cut(const void *mutex)
{
    enum {
        OWNER_DIED = 0x40000000
    };
    return *(const volatile uint32_t *)mutex & OWNER_DIED;
}
