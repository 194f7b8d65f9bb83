#include "core/os/crash_handler.h"

#include "core/os/exiting.h"
#include "core/os/registers.h"
#include "core/os/signal_facts.h"

/* A frame larger than this may jump past the end of the stack unrecognised. */
#define LARGEST_FRAME_BYTES (256 << 20)
#define NEAR_STACK_POINTER_BYTES (64 << 10)

int hd_crash_handler_install(hd_sigaction_call *call, int signal, hd_crash_handler *handler,
                             const sigset_t *blocked, int flags, struct sigaction *previous)
{
    struct sigaction old, ours = {.sa_sigaction = handler,
                                  .sa_mask = *blocked,
                                  .sa_flags = SA_SIGINFO | SA_ONSTACK | flags};
    int result = call(signal, &ours, &old);
    if (result == 0 && previous && old.sa_sigaction != handler)
        *previous = old;
    return result;
}

void hd_crash_handler_pass_on(const siginfo_t *info, void *ucontext)
{
    /* After ppoll or sigsuspend, the mask that comes back is not the one that let the signal in. */
    sigdelset(&((ucontext_t *)ucontext)->uc_sigmask, info->si_signo);
    hd_os_raise_again(info->si_signo, info);
}

/* The access is in the newest frame, which reaches the thread's lowest address or lies below it. */
bool hd_crash_is_overflow(const siginfo_t *info, const void *ucontext, hd_address_range stack)
{
    hd_signal_facts facts = hd_signal_facts_of(info, ucontext);
    bool is_bad_access =
        facts.signal == HD_SIGSEGV ? facts.code > 0 : facts.code == HD_BUS_OR_PROTECTED;
    if (!is_bad_access)
        return false;
    hd_registers registers;
    hd_registers_from_context(&registers, ucontext);
    uintptr_t sp = hd_registers_sp(&registers), address = facts.address;
    bool is_near_end = sp < stack.end && sp + LARGEST_FRAME_BYTES > stack.start &&
                       address + NEAR_STACK_POINTER_BYTES > sp && address < stack.end;
    return is_near_end && (!hd_peek_readable(sp) || !hd_peek_readable(sp - HD_PEEK_PAGE));
}

int hd_signal_stack_offer(hd_sigaltstack_call *call, void *stack)
{
    stack_t current;
    int result = call(NULL, &current);
    if (result != 0 || !(current.ss_flags & SS_DISABLE))
        return result;
    return call(&(stack_t){.ss_sp = stack, .ss_size = HD_SIGNAL_STACK_BYTES}, NULL);
}

bool hd_signal_stack_withdraw(hd_sigaltstack_call *call, const void *stack)
{
    /* macOS wants a size even here. */
    stack_t current, none = {.ss_flags = SS_DISABLE, .ss_size = HD_SIGNAL_STACK_BYTES};
    return (call(NULL, &current) == 0 && current.ss_sp != stack) || call(&none, NULL) == 0;
}
