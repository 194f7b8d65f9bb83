#include "core/os/linux/restart.h"

#include "core/os/a64_decode.h"
#include "core/os/peek.h"

#include <sys/syscall.h>
#include <ucontext.h>

#define CALL_NUMBER 8 /* the register that holds it */

bool hd_context_precedes_restart(const void *ucontext)
{
    const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;
    return saved->regs[CALL_NUMBER] == SYS_restart_syscall && hd_peek_equals(saved->pc, HD_A64_SVC);
}

void hd_context_skip_syscall(void *ucontext, long result)
{
    mcontext_t *saved = &((ucontext_t *)ucontext)->uc_mcontext;
    saved->pc += HD_A64_SIZE;
    saved->regs[0] = (uint64_t)result;
}
