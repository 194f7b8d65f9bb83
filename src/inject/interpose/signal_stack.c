#include "inject/interpose/signal_stack.h"

#include "core/os/crash_handler.h"
#include "core/os/memory.h"
#include "inject/runtime/next.h"

#include <signal.h>
#include <sys/mman.h>

#define GUARD_BYTES (64 << 10)
/* A guard costs two of the 65,530 mappings that Linux allows a process. If every thread had one,
 * a program with many could not start them all. */
#define GUARDED_THREADS 1024

/* Outlives the thread's hd_thread in the child of a fork. */
static _Thread_local char *installed;

HD_DEFINE_NEXT(sigaltstack)

void hd_signal_stack_enter(hd_thread *self)
{
    if (installed)
        return;
    if (!self->signal_stack) {
        char *memory = hd_os_map(GUARD_BYTES + HD_SIGNAL_STACK_BYTES);
        if (!memory)
            return;
        if (self->number < GUARDED_THREADS)
            mprotect(memory, GUARD_BYTES, PROT_NONE);
        self->signal_stack = memory + GUARD_BYTES;
    }
    installed = self->signal_stack;
    hd_signal_stack_offer(next_sigaltstack(), installed);
}

void hd_signal_stack_leave(hd_thread *self)
{
    if (!hd_signal_stack_withdraw(next_sigaltstack(), installed))
        self->signal_stack = NULL;
    installed = NULL;
}

int hd_signal_stack_exchange(const stack_t *stack, stack_t *old)
{
    bool disables = stack && stack->ss_flags & SS_DISABLE;
    int result = next_sigaltstack()(stack, old);
    if (result != 0 || !installed)
        return result;
    if (old && old->ss_sp == installed)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (disables)
        hd_signal_stack_offer(next_sigaltstack(), installed);
    return 0;
}

bool hd_signal_stack_is_programs(void)
{
    stack_t seen;
    return hd_signal_stack_exchange(NULL, &seen) != 0 || !(seen.ss_flags & SS_DISABLE);
}
