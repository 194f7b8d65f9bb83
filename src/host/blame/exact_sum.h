/* A sum of whole numbers in 128 bits. Unlike a sum of doubles, it does not depend on their order,
 * and so not on how a merge shared out the ranks. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t low, high;
} hd_exact_sum;

/* The fraction is dropped. What is negative, or too large to be real, counts as 0. */
static inline hd_exact_sum hd_exact(double value)
{
    if (!(value > 0 && value < 0x1p120))
        return (hd_exact_sum){0, 0};
    if (value < 0x1p63)
        return (hd_exact_sum){(uint64_t)(int64_t)value, 0};
    uint64_t high = (uint64_t)(value * 0x1p-64);
    return (hd_exact_sum){(uint64_t)(value - (double)high * 0x1p64), high};
}

static inline void hd_exact_add(hd_exact_sum *sum, hd_exact_sum more)
{
    sum->low += more.low;
    sum->high += more.high + (sum->low < more.low);
}

static inline double hd_exact_value(hd_exact_sum sum)
{
    return (double)sum.high * 0x1p64 + (double)sum.low;
}
