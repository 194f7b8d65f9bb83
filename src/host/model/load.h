/* How much of their time the threads of a job put to use. */
#pragma once

#include <stdint.h>

/* Of one process, or of several together. Only workers count: threads that take a real part in the
 * work, unlike one that merely joins the others or sleeps in a library's loop. */
typedef struct {
    uint64_t workers;
    uint64_t runtime_ns; /* the longest thread's, less starting and ending MPI */
    uint64_t useful_ns, most_useful_ns;
    /* Useful time less that in which others had the processor: the sum, and the greatest. */
    uint64_t own_ns, busiest_own_ns;
    uint64_t runnable_ns, preempted_ns;
    /* In MPI with no late rank to wait for, and in threading runtimes. It is 0 only if it is not
     * known: for a period, or in format 1. */
    uint64_t transfer_ns;
    uint64_t unknown_workers; /* whose waits may pass for work: no balance is given with any */
} hd_load;
