/* Reads the registers that macOS saves for a signal or a suspended thread on x86-64. */
#include "core/os/darwin/mach_thread.h"
#include "core/os/peek.h"

#include <mach/mach.h>
#include <string.h>
#include <sys/ucontext.h>

static void take(hd_registers *registers, const x86_thread_state64_t *s)
{
    *registers =
        (hd_registers){.value = {s->__rax, s->__rdx, s->__rcx, s->__rbx, s->__rsi, s->__rdi,
                                 s->__rbp, s->__rsp, s->__r8, s->__r9, s->__r10, s->__r11, s->__r12,
                                 s->__r13, s->__r14, s->__r15, s->__rip},
                       .known = HD_REGISTER_BIT(HD_REGISTER_COUNT) - 1};
}

void hd_registers_from_context(hd_registers *registers, const void *ucontext)
{
    take(registers, &((const ucontext_t *)ucontext)->uc_mcontext->__ss);
}

bool hd_context_follows_syscall(const void *ucontext)
{
    char before[2];
    return hd_peek_copy(before, ((const ucontext_t *)ucontext)->uc_mcontext->__ss.__rip - 2, 2) &&
           memcmp(before, "\x0f\x05", 2) == 0;
}

bool hd_mach_thread_registers(int tid, hd_registers *registers)
{
    x86_thread_state64_t state;
    mach_msg_type_number_t count = x86_THREAD_STATE64_COUNT;
    if (thread_get_state((thread_t)tid, x86_THREAD_STATE64, (thread_state_t)&state, &count) !=
        KERN_SUCCESS)
        return false;
    take(registers, &state);
    return true;
}

/* No frame is moved on this platform. */
void hd_context_leave_signal_stack(__attribute__((unused)) hd_moved_handler *handler,
                                   __attribute__((unused)) siginfo_t *info,
                                   __attribute__((unused)) void *ucontext,
                                   __attribute__((unused)) const void *cfa)
{
}
