/* Reads the context that Linux hands to a signal handler on aarch64. */
#include "core/os/registers.h"

#include "core/os/a64_decode.h"
#include "core/os/code.h"
#include "core/os/linux/syscall.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define SVE_GET_LENGTH 51 /* PR_SVE_GET_VL, since Linux 4.15 */
#define SVE_LENGTH_MASK 0xffff

_Static_assert(sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) ==
                   HD_SIGNAL_FRAME_REGISTERS,
               "the kernel's signal frame is a siginfo_t and a ucontext_t");

void hd_registers_from_context(hd_registers *registers, const void *ucontext)
{
    const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;
    memcpy(registers->value, saved->regs, sizeof saved->regs);
    registers->value[HD_REGISTER_SP] = saved->sp;
    registers->value[HD_REGISTER_PC] = saved->pc;
    registers->known = HD_REGISTER_BIT(HD_REGISTER_COUNT) - 1;
    registers->flags = saved->pstate;
}

bool hd_context_follows_syscall(const void *ucontext)
{
    return hd_peek_equals(((const ucontext_t *)ucontext)->uc_mcontext.pc - HD_A64_SIZE, HD_A64_SVC);
}

/* The processor leaves no mark, so any load or store is a suspect. */
bool hd_context_may_follow_fault(const void *ucontext)
{
    uint32_t word;
    return !hd_context_follows_syscall(ucontext) &&
           hd_peek_copy(&word, ((const ucontext_t *)ucontext)->uc_mcontext.pc, sizeof word) &&
           hd_a64_touches_memory(word);
}

uintptr_t hd_vector_granules(void)
{
    long length = HD_SYSCALL(prctl, SVE_GET_LENGTH);
    return length < 0 ? 0 : (uintptr_t)(length & SVE_LENGTH_MASK) / sizeof(uint64_t);
}

/* These processors have no flag for denormal operands, unless they flush them to zero. */
hd_vector_state hd_context_vector_state(__attribute__((unused)) const void *ucontext)
{
    uintptr_t granules = hd_vector_granules();
    return (hd_vector_state){.widest_bits = (uint16_t)(granules ? 64 * granules : 128)};
}

/* No frame is moved on this platform. */
void hd_context_leave_signal_stack(__attribute__((unused)) hd_moved_handler *handler,
                                   __attribute__((unused)) siginfo_t *info,
                                   __attribute__((unused)) void *ucontext,
                                   __attribute__((unused)) const void *cfa)
{
}
