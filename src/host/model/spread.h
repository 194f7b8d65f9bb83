/* The least, the most and the sum of a time over ranks. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t min, max, sum;
    int32_t min_rank, max_rank; /* the lowest of equals */
    uint32_t ranks;
} hd_spread;

/* In any order. `more` has at least one rank. */
static inline void hd_spread_join(hd_spread *spread, const hd_spread *more)
{
    if (!spread->ranks || more->min < spread->min ||
        (more->min == spread->min && more->min_rank < spread->min_rank)) {
        spread->min = more->min;
        spread->min_rank = more->min_rank;
    }
    if (!spread->ranks || more->max > spread->max ||
        (more->max == spread->max && more->max_rank < spread->max_rank)) {
        spread->max = more->max;
        spread->max_rank = more->max_rank;
    }
    spread->sum += more->sum;
    spread->ranks += more->ranks;
}

static inline void hd_spread_add(hd_spread *spread, int32_t rank, uint64_t value)
{
    hd_spread_join(spread, &(hd_spread){value, value, value, rank, rank, 1});
}
