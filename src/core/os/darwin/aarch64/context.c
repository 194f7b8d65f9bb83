/* Reads the registers that macOS saves for a signal or a suspended thread on arm64. */
#include "core/base/attributes.h"
#include "core/os/darwin/mach_thread.h"
#include "core/os/peek.h"

#include <mach/mach.h>
#include <sys/ucontext.h>

#define SYSTEM_CALL 0xd4001001 /* svc #0x80 */

static void take(hd_registers *registers, const arm_thread_state64_t *state)
{
    registers->known = 0;
    for (unsigned number = 0; number < HD_COUNT(state->__x); number++)
        hd_registers_set(registers, number, state->__x[number]);
    hd_registers_set(registers, HD_REGISTER_FP, arm_thread_state64_get_fp(*state));
    hd_registers_set(registers, HD_REGISTER_LR, arm_thread_state64_get_lr(*state));
    hd_registers_set(registers, HD_REGISTER_SP, arm_thread_state64_get_sp(*state));
    hd_registers_set(registers, HD_REGISTER_PC, arm_thread_state64_get_pc(*state));
}

void hd_registers_from_context(hd_registers *registers, const void *ucontext)
{
    take(registers, &((const ucontext_t *)ucontext)->uc_mcontext->__ss);
}

bool hd_context_follows_syscall(const void *ucontext)
{
    uintptr_t pc = arm_thread_state64_get_pc(((const ucontext_t *)ucontext)->uc_mcontext->__ss);
    return hd_peek_equals(pc - 4, SYSTEM_CALL);
}

bool hd_mach_thread_registers(int tid, hd_registers *registers)
{
    arm_thread_state64_t state;
    mach_msg_type_number_t count = ARM_THREAD_STATE64_COUNT;
    if (thread_get_state((thread_t)tid, ARM_THREAD_STATE64, (thread_state_t)&state, &count) !=
        KERN_SUCCESS)
        return false;
    take(registers, &state);
    return true;
}

/* macOS offers no scalable vectors outside streaming mode. */
uintptr_t hd_vector_granules(void)
{
    return 0;
}

/* No frame is moved on this platform. */
void hd_context_leave_signal_stack(__attribute__((unused)) hd_moved_handler *handler,
                                   __attribute__((unused)) siginfo_t *info,
                                   __attribute__((unused)) void *ucontext,
                                   __attribute__((unused)) const void *cfa)
{
}
