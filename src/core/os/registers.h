/* The registers from which a stack walk starts. Signal-safe.
 * arch_registers.h has the processor's numbering, and hd_registers_here(), which captures the
 * calling function's own state: walk from it before that function returns. */
#pragma once

#include "arch_registers.h"
#include "core/os/vector_state.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* From the third argument of an SA_SIGINFO handler. */
void hd_registers_from_context(hd_registers *registers, const void *ucontext);

/* Only on Linux. */
hd_vector_state hd_context_vector_state(const void *ucontext);

/* Did the signal arrive on the way back from a system call? */
bool hd_context_follows_syscall(const void *ucontext);

/* Or from a page fault? A string instruction that was merely interrupted can look the same. */
bool hd_context_may_follow_fault(const void *ucontext);

/* Moves the signal's frame from the signal stack to the stack that it interrupted, and calls
 * `handler` there in the place of the current one, whose canonical frame address is `cfa`. The
 * signal stack is then free again. Returns only if the frame is not one that it can move. */
typedef void hd_moved_handler(int signal, siginfo_t *info, void *ucontext);
void hd_context_leave_signal_stack(hd_moved_handler *handler, siginfo_t *info, void *ucontext,
                                   const void *cfa);

/* For a thread asleep in a system call, of which the kernel shows only these two. */
static inline void hd_registers_from_blocked(hd_registers *registers, uintptr_t pc, uintptr_t sp)
{
    *registers =
        (hd_registers){.known = HD_REGISTER_BIT(HD_REGISTER_PC) | HD_REGISTER_BIT(HD_REGISTER_SP)};
    registers->value[HD_REGISTER_PC] = pc;
    registers->value[HD_REGISTER_SP] = sp;
}

static inline uintptr_t hd_registers_pc(const hd_registers *registers)
{
    return registers->value[HD_REGISTER_PC];
}

static inline uintptr_t hd_registers_sp(const hd_registers *registers)
{
    return registers->value[HD_REGISTER_SP];
}

/* False for a register that is unknown, or that the processor does not have. */
static inline bool hd_registers_get(const hd_registers *registers, uint64_t number,
                                    uintptr_t *value)
{
    if (number >= HD_REGISTER_COUNT || !(registers->known & HD_REGISTER_BIT(number)))
        return false;
    *value = registers->value[number];
    return true;
}

static inline void hd_registers_set(hd_registers *registers, unsigned number, uintptr_t value)
{
    registers->value[number] = value;
    registers->known |= HD_REGISTER_BIT(number);
}
