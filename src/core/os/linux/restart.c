#include "core/os/linux/restart.h"

#include "core/base/attributes.h"
#include "core/os/linux/syscall.h"
#include "core/os/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>

/* As the kernel has it, which is not as libc does. */
typedef struct {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} kernel_action;

static uint64_t mask_of(const void *ucontext)
{
    uint64_t mask;
    memcpy(&mask, &((const ucontext_t *)ucontext)->uc_sigmask, sizeof mask);
    return mask;
}

bool hd_context_resume_wait(int signal, void *ucontext)
{
    if (hd_context_call(ucontext).number != SYS_restart_syscall ||
        !hd_context_precedes_syscall(ucontext))
        return false;
    uint64_t mask = mask_of(ucontext) | 1ULL << (signal - 1);
    HD_SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
    hd_context_skip_syscall(ucontext, HD_SYSCALL(restart_syscall));
    return true;
}

/* Finds the first of the `allowed` signals that is pending and has a handler. */
static bool find_pending(uint64_t allowed, kernel_action *action)
{
    uint64_t pending = 0;
    HD_SYSCALL(rt_sigpending, &pending, sizeof pending);
    for (pending &= allowed; pending; pending &= pending - 1) {
        if (HD_SYSCALL(rt_sigaction, __builtin_ctzll(pending) + 1, 0, action, sizeof pending) ==
                0 &&
            action->handler != SIG_DFL && action->handler != SIG_IGN)
            return true;
    }
    return false;
}

static bool is_blocking_channel(long descriptor)
{
    struct stat file = {0};
    return HD_SYSCALL(fstat, descriptor, &file) == 0 && !S_ISREG(file.st_mode) &&
           !S_ISDIR(file.st_mode) && !S_ISBLK(file.st_mode) &&
           !(HD_SYSCALL(fcntl, descriptor, F_GETFL) & O_NONBLOCK);
}

static bool is_fifo(long folder, long name)
{
    struct stat file = {0};
    return HD_SYSCALL(newfstatat, folder, name, &file, 0) == 0 && S_ISFIFO(file.st_mode);
}

/* Other calls are restarted whatever the handler asks, as fork is, or have not begun at all. */
static bool obeys_restart_flag(hd_system_call call)
{
    const long *arguments = call.arguments;
    switch (call.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
        return is_blocking_channel(arguments[0]);
    case SYS_sendfile:
        return is_blocking_channel(arguments[0]) || is_blocking_channel(arguments[1]);
    case SYS_splice:
        return !(arguments[5] & SPLICE_F_NONBLOCK) &&
               (is_blocking_channel(arguments[0]) || is_blocking_channel(arguments[2]));
    case SYS_tee:
    case SYS_vmsplice:
        return !(arguments[3] & SPLICE_F_NONBLOCK) && is_blocking_channel(arguments[0]);
    case SYS_openat:
        return !(arguments[2] & O_NONBLOCK) && is_fifo(arguments[0], arguments[1]);
    case SYS_flock:
        return !(arguments[1] & (LOCK_NB | LOCK_UN));
    case SYS_fcntl:
        return (int)arguments[1] == F_SETLKW || (int)arguments[1] == HD_LOCK_DESCRIPTION_AND_WAIT;
    case SYS_wait4:
        return !(arguments[2] & WNOHANG);
    case SYS_waitid:
        return !(arguments[3] & WNOHANG);
    case SYS_futex:
        return ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT ||
               ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    default:
        return call.number == SYS_mq_timedreceive || call.number == SYS_mq_timedsend;
    }
}

/* Such a call has put the old mask back, which holds up the signal that ended it. Made again, it
 * runs that signal's handler and returns at once. */
static bool repeat_call_with_mask(void *ucontext, uint64_t held_up)
{
    static const struct {
        long number;
        int position;
        bool is_indirect;
    } calls[] = {{SYS_rt_sigsuspend, 0, false},
                 {SYS_ppoll, 3, false},
                 {SYS_epoll_pwait, 4, false},
                 {SYS_pselect6, 5, true}};
    for (size_t i = 0; i < HD_COUNT(calls); i++) {
        if (!hd_context_was_interrupted_in(ucontext, calls[i].number))
            continue;
        uintptr_t address = (uintptr_t)hd_context_call(ucontext).arguments[calls[i].position];
        uint64_t mask;
        kernel_action action = {0};
        if ((calls[i].is_indirect && !hd_peek_copy(&address, address, sizeof address)) ||
            !hd_peek_copy(&mask, address, sizeof mask) || !find_pending(held_up & ~mask, &action))
            return false;
        hd_context_repeat_syscall(ucontext, calls[i].number);
        return true;
    }
    return false;
}

bool hd_context_yield_to_pending(int signal, void *ucontext)
{
    uint64_t mask = mask_of(ucontext), others = ~(1ULL << (signal - 1));
    if (!hd_context_precedes_syscall(ucontext))
        return repeat_call_with_mask(ucontext, mask & others);
    kernel_action action = {0};
    if (!find_pending(~mask & others, &action) || action.flags & SA_RESTART ||
        !obeys_restart_flag(hd_context_call(ucontext)))
        return false;
    hd_context_skip_syscall(ucontext, -EINTR);
    return true;
}

bool hd_context_undo_interruption(int signal, void *ucontext)
{
    static const long waits[] = {
#ifdef SYS_poll
        SYS_poll,      SYS_select,          SYS_epoll_wait,      SYS_pause,
#endif
        SYS_nanosleep, SYS_clock_nanosleep, SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_ppoll,
        SYS_pselect6,  SYS_epoll_pwait,     SYS_futex,           SYS_semtimedop,    SYS_msgrcv};
    for (size_t i = 0; i < HD_COUNT(waits); i++) {
        kernel_action action = {0};
        if (!hd_context_was_interrupted_in(ucontext, waits[i]))
            continue;
        if (find_pending(~mask_of(ucontext) & ~(1ULL << (signal - 1)), &action))
            return false;
        hd_context_repeat_syscall(ucontext, waits[i]);
        return true;
    }
    return false;
}
