#include "core/os/linux/restart.h"

#include <sys/syscall.h>
#include <ucontext.h>

#define SYSCALL_BYTES 2

/* The instruction has left its return address in rcx, and the kernel has stepped back to it. */
bool hd_context_precedes_restart(const void *ucontext)
{
    const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
    return saved[REG_RAX] == SYS_restart_syscall &&
           saved[REG_RCX] == saved[REG_RIP] + SYSCALL_BYTES;
}

void hd_context_skip_syscall(void *ucontext, long result)
{
    greg_t *saved = ((ucontext_t *)ucontext)->uc_mcontext.gregs;
    saved[REG_RIP] += SYSCALL_BYTES;
    saved[REG_RAX] = result;
}
