/* An account of thread time, in which each second has exactly one use. */
#pragma once

#include <stdint.h>

/* Recordings hold these in this order. */
typedef enum {
    HD_TIME_COMPUTING,    /* running user code */
    HD_TIME_KERNEL,       /* running in the kernel, for none of the next four */
    HD_TIME_IO,           /* running or asleep in calls on files */
    HD_TIME_MPI,          /* running or asleep in MPI */
    HD_TIME_WAITING,      /* spinning or asleep, for other threads */
    HD_TIME_RUNTIME,      /* making and scheduling work */
    HD_TIME_NO_PROCESSOR, /* able to run, and not waiting for other threads, but not running */
    HD_TIME_ASLEEP,       /* for anything else */
    HD_TIME_USES,
} hd_time_use;

typedef struct {
    uint64_t ns[HD_TIME_USES];
} hd_time_account;

static inline void hd_time_account_add(hd_time_account *sum, const hd_time_account *more)
{
    for (int use = 0; use < HD_TIME_USES; use++)
        sum->ns[use] += more->ns[use];
}

static inline uint64_t hd_time_account_total(const hd_time_account *account)
{
    uint64_t total_ns = 0;
    for (int use = 0; use < HD_TIME_USES; use++)
        total_ns += account->ns[use];
    return total_ns;
}
