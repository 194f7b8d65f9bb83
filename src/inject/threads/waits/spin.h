/* Proves that a thread spins. Signal-safe; for the interrupted thread itself.
 *
 * It runs the thread's next instructions on a copy of its registers, and writes no memory. If a
 * turn of a loop leaves everything as it was, the loop does no work, and only another thread can
 * end it. Any instruction that it does not know, and any store outside the thread's stack, counts
 * as work. */
#pragma once

#include "core/os/operation.h"
#include "core/unwind/frames.h"

#define HD_POLLED_MAX 3

/* The thread goes on waiting for as long as each of these words keeps its value. */
typedef struct {
    uint32_t count;
    struct {
        uintptr_t address;
        uint32_t value;
    } words[HD_POLLED_MAX];
} hd_polled;

typedef struct {
    hd_address_range code; /* which may be read directly */
    hd_stack_bounds stack;
    uintptr_t yield_caller; /* where a call that only yields the processor returns to, or 0 */
} hd_spin_setting;

typedef struct {
    hd_polled polled;
    hd_address_range loop; /* empty unless it is a few instructions that only read and compare */
} hd_spin;

/* A loop may also count its turns, if it pauses or has a yield beside it. */
bool hd_thread_spins(const hd_registers *registers, const hd_spin_setting *setting, hd_spin *found);

/* Are these two addresses close enough to be in one small loop? */
static inline bool hd_code_is_near(uintptr_t one, uintptr_t other)
{
    const uintptr_t reach = 128;
    return one - other + reach <= 2 * reach;
}
