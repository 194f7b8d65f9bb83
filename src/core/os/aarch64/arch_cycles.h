/* A counter that rises at a steady rate, and is read in half the time of a clock. Signal-safe. */
#pragma once

#include <stdint.h>

static inline uint64_t hd_arch_cycles(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}
