/* Signal-safe. */
#include "inject/sample/pin.h"

#include "core/os/clock.h"
#include "core/os/darwin/mach_thread.h"

hd_task_state hd_pin_asleep(const hd_thread *thread, hd_registers *registers)
{
    bool is_pinned = !hd_mach_thread_status_of(thread->tid).is_runnable &&
                     hd_mach_thread_suspend(thread->tid, registers);
    return is_pinned ? HD_TASK_ASLEEP : HD_TASK_RUNNABLE;
}

bool hd_pin(const hd_thread *thread, hd_registers *registers, uint64_t *cpu_ns)
{
    if (!hd_mach_thread_suspend(thread->tid, registers))
        return false;
    *cpu_ns = hd_mach_thread_status_of(thread->tid).cpu_ns;
    return true;
}

void hd_unpin(const hd_thread *thread)
{
    hd_mach_thread_resume(thread->tid);
}

/* No thread ticks here. One that could not be pinned had its lock taken, and is tried again. */
int hd_early_ticks_start(__attribute__((unused)) const hd_thread *thread)
{
    return 0;
}

void hd_early_ticks_stop(__attribute__((unused)) int ticks)
{
}
