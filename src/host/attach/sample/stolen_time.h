/* The time that a hypervisor took from a running thread. The scheduler counts it as neither running
 * nor waiting, so it would pass for sleep. A perf clock runs on meanwhile, and shows the gap. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The kernel's counts of a running thread lag by up to one of its ticks. */
#define HD_COUNTING_LAG_NS 10000000

typedef struct {
    int clock; /* negative where perf events are denied */
    uint64_t first_ran_ns, on_processor_ns, taken_ns;
} hd_stolen_time;

/* `ran_ns` is the scheduler's count. */
hd_stolen_time hd_stolen_time_open(pid_t thread, uint64_t ran_ns);
void hd_stolen_time_close(hd_stolen_time *stolen);

/* Interrupts a thread that is running. It comes before the reading of the scheduler's count, so
 * that a delay between the two is not taken for theft. */
void hd_stolen_time_read(hd_stolen_time *stolen);

/* What is known to have been stolen since the last call. */
uint64_t hd_stolen_time_take(hd_stolen_time *stolen, uint64_t ran_ns);
