/* The stride of an access whose address comes from memory, as in a matrix of row pointers. No one
 * sample gives it. But two show how far the address has moved in how many iterations. */
#pragma once

#include "host/loops/decode/samples.h"

typedef struct {
    const hd_sampled_registers *registers;
    guint position;    /* on the loop's path */
    int64_t iteration; /* counted from any fixed place in a pass */
} hd_progress_sample;

typedef struct {
    uint64_t bytes; /* 0 unless the samples agree on one as long as a row */
    guint position;
    uint64_t iterations; /* the most between two samples */
} hd_mean_stride;

hd_mean_stride hd_find_mean_stride(const hd_flow_graph *graph, const GArray *path,
                                   const GArray *samples);
