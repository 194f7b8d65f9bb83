/* Where the kernel's own ticks found each thread. getrusage divides processor time by these. */
#pragma once

#include "core/format/segment.h"

typedef struct {
    uint64_t user_ns, kernel_ns;
    uint64_t cpu_ns; /* the exact processor time of the same period */
} hd_kernel_ticks;

/* Indexed by thread number. A process whose system has no such counts has no table. */
#define HD_KIND_KERNEL_TICKS HD_KIND('K', 'T', 'C', 'K')
typedef struct {
    hd_kernel_ticks sum;  /* of the threads that had this number, each added as it ends */
    hd_kernel_ticks seen; /* the living thread's counts, as far as they are left out or added */
} hd_kernel_ticks_record;
