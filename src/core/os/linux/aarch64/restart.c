#include "core/os/linux/restart.h"

#include "core/os/a64_decode.h"
#include "core/os/peek.h"

#include <string.h>
#include <ucontext.h>

#define CALL_NUMBER 8 /* the register that holds it */

hd_system_call hd_context_call(const void *ucontext)
{
    const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;
    hd_system_call call = {.number = (long)saved->regs[CALL_NUMBER]};
    memcpy(call.arguments, saved->regs, sizeof call.arguments);
    return call;
}

bool hd_context_precedes_syscall(const void *ucontext)
{
    return hd_peek_equals(((const ucontext_t *)ucontext)->uc_mcontext.pc, HD_A64_SVC);
}

void hd_context_skip_syscall(void *ucontext, long result)
{
    mcontext_t *saved = &((ucontext_t *)ucontext)->uc_mcontext;
    saved->pc += HD_A64_SIZE;
    saved->regs[0] = (uint64_t)result;
}

/* The result has taken the first argument's register, so no call can be made again. */
bool hd_context_was_interrupted_in(__attribute__((unused)) const void *ucontext,
                                   __attribute__((unused)) long number)
{
    return false;
}

void hd_context_repeat_syscall(__attribute__((unused)) void *ucontext,
                               __attribute__((unused)) long number)
{
}
