#include "core/os/linux/restart.h"

#include "core/os/linux/syscall.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

bool hd_context_resume_wait(int signal, void *ucontext)
{
    if (!hd_context_precedes_restart(ucontext))
        return false;
    uint64_t mask;
    memcpy(&mask, &((const ucontext_t *)ucontext)->uc_sigmask, sizeof mask);
    mask |= 1ULL << (signal - 1);
    HD_SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
    hd_context_skip_syscall(ucontext, HD_SYSCALL(restart_syscall));
    return true;
}
