#include "core/os/linux/restart.h"

#include "core/os/peek.h"
#include "core/os/registers.h"

#include <errno.h>
#include <string.h>
#include <ucontext.h>

#define SYSCALL_BYTES 2
#define MOVE_TO_EAX 0xb8
/* A few arguments may be loaded between the number and the call. */
#define PREAMBLE_BYTES 24

hd_system_call hd_context_call(const void *ucontext)
{
    const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
    return (hd_system_call){saved[REG_RAX],
                            {saved[REG_RDI], saved[REG_RSI], saved[REG_RDX], saved[REG_R10],
                             saved[REG_R8], saved[REG_R9]}};
}

/* The instruction has left its return address in rcx, and the kernel has stepped back to it. */
bool hd_context_precedes_syscall(const void *ucontext)
{
    const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
    return saved[REG_RCX] == saved[REG_RIP] + SYSCALL_BYTES;
}

void hd_context_skip_syscall(void *ucontext, long result)
{
    greg_t *saved = ((ucontext_t *)ucontext)->uc_mcontext.gregs;
    saved[REG_RIP] += SYSCALL_BYTES;
    saved[REG_RAX] = result;
}

/* The result has taken the number's register, so only the code still shows that. */
bool hd_context_was_interrupted_in(const void *ucontext, long number)
{
    const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
    uint8_t code[PREAMBLE_BYTES];
    if (saved[REG_RAX] != -EINTR || !hd_context_follows_syscall(ucontext) ||
        !hd_peek_copy(code, (uintptr_t)saved[REG_RIP] - SYSCALL_BYTES - sizeof code, sizeof code))
        return false;
    const uint8_t move[] = {MOVE_TO_EAX, (uint8_t)number, (uint8_t)(number >> 8), 0, 0};
    for (size_t at = 0; at + sizeof move <= sizeof code; at++) {
        if (memcmp(code + at, move, sizeof move) == 0)
            return true;
    }
    return false;
}

void hd_context_repeat_syscall(void *ucontext, long number)
{
    greg_t *saved = ((ucontext_t *)ucontext)->uc_mcontext.gregs;
    saved[REG_RIP] -= SYSCALL_BYTES;
    saved[REG_RAX] = number;
}
