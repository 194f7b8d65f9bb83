/* Gets at the registers of another thread, whose lock the caller holds. Signal-safe.
 * macOS suspends the thread until hd_unpin. Linux shows only a sleeping thread and cannot keep it
 * asleep, so callers check afterwards that its processor time has stood still. */
#pragma once

#include "core/os/task.h"
#include "inject/runtime/thread.h"

/* It is pinned if the result is HD_TASK_ASLEEP. */
hd_task_state hd_pin_asleep(const hd_thread *thread, hd_registers *registers);

/* Whatever it is doing, where the system can. `cpu_ns` is its processor time at that moment. */
bool hd_pin(const hd_thread *thread, hd_registers *registers, uint64_t *cpu_ns);

void hd_unpin(const hd_thread *thread);

/* Has a thread that could not be pinned tick soon. The result is a handle, or 0. */
int hd_early_ticks_start(const hd_thread *thread);
void hd_early_ticks_stop(int ticks);
