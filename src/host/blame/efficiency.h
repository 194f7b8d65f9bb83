/* Parallel efficiency, load balance and communication efficiency, as the POP centre of excellence
 * defines them over all threads of all ranks. Useful time is time outside MPI, outside threading
 * runtimes, and not spent waiting for other threads. */
#pragma once

#include "host/blame/path_roles.h"
#include "host/model/job.h"
#include "host/model/load.h"

typedef enum {
    HD_PART_BYSTANDER,
    HD_PART_WORKER,
    HD_PART_FOREMAN, /* works only while it has no workers, so it counts as one with the busiest */
} hd_thread_part;

/* Of an hd_thread_profile array. `parts`, unless NULL, receives one for each thread. */
hd_load hd_load_of(hd_path_roles *roles, const GArray *threads, hd_thread_part *parts);

void hd_load_add(hd_load *sum, const hd_load *load);

/* Sums the loads of processes that come by rising rank. A rank counts by its main process. */
typedef struct {
    hd_load done, main;
    int32_t rank;
} hd_rank_loads;

/* True if the process is its rank's main one so far. */
bool hd_rank_loads_add(hd_rank_loads *loads, int32_t rank, const hd_load *load);
hd_load hd_rank_loads_sum(const hd_rank_loads *loads);

typedef struct {
    double parallel;      /* mean useful time / runtime */
    double load_balance;  /* mean useful time / most useful time */
    double communication; /* most useful time / runtime */
    double preempted; /* the part of the time in which workers wanted a processor and had none */

    /* Their product is `communication`. The ideal runtime is that with free messages and a free
     * threading runtime. */
    bool is_split;        /* whether these two are known */
    double serialisation; /* most useful time / ideal runtime */
    double transfer;      /* ideal runtime / runtime */
} hd_efficiency;

/* False where there is nothing parallel to judge. */
bool hd_efficiency_of(const hd_load *load, hd_efficiency *efficiency);

bool hd_cost_is_useful(hd_path_roles *roles, const hd_cost *cost);

/* In a threading runtime, to make or fetch work. */
bool hd_cost_is_overhead(const hd_paths *paths, const hd_cost *cost);
