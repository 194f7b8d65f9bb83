/* Signal-safe. */
#include "inject/sample/pin.h"

#include "core/os/clock.h"
#include "core/os/ticker.h"

/* A rank that yields as it waits may get only microseconds at a time. */
#define PRECISE_PERIOD_NS (60 * HD_MICROSECOND)

hd_task_state hd_pin_asleep(const hd_thread *thread, hd_registers *registers)
{
    static const uint8_t of_call[] = HD_SYSTEM_CALL_REGISTERS;
    hd_sleep_place place;
    hd_task_state state = hd_os_thread_sleep_place(thread->tid, &place);
    if (state != HD_TASK_ASLEEP)
        return state;
    hd_registers_from_blocked(registers, place.pc, place.sp);
    for (size_t i = 0; place.is_in_call && i < HD_COUNT(of_call); i++)
        hd_registers_set(registers, of_call[i], place.call[i]);
    return state;
}

bool hd_pin(const hd_thread *thread, hd_registers *registers, uint64_t *cpu_ns)
{
    return hd_os_thread_cpu_ns(thread->tid, cpu_ns) &&
           hd_pin_asleep(thread, registers) == HD_TASK_ASLEEP;
}

void hd_unpin(__attribute__((unused)) const hd_thread *thread)
{
}

/* A precise clock gives a handle above 0, and a coarse one below. */
int hd_early_ticks_start(const hd_thread *thread)
{
    int clock = thread->period_ns ? hd_precise_clock_open(thread->tid, PRECISE_PERIOD_NS) : -1;
    if (clock >= 0)
        return clock + 1;
    clock = hd_coarse_clock_open(thread->tid, HD_MILLISECOND);
    return clock >= 0 ? -clock - 1 : 0;
}

void hd_early_ticks_stop(int ticks)
{
    if (ticks > 0)
        hd_precise_clock_close(ticks - 1);
    else
        hd_coarse_clock_close(-ticks - 1);
}
