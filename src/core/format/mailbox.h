/* The one record of a live segment that the run's other processes on the host may write. */
#pragma once

#include "core/format/segment.h"

/* Its block is the segment's first. */
#define HD_KIND_MAILBOX HD_KIND('M', 'A', 'I', 'L')

typedef enum {
    HD_MONITOR_STAYS,
    HD_MONITOR_DISMISSED, /* it is to end, and no other is to start */
    HD_MONITOR_OVERDUE,   /* it has not obeyed in time, as in a process that is stopped */
    HD_MONITOR_NEEDED,    /* it cannot be dismissed */
} hd_monitor_tenure;

typedef struct {
    _Atomic uint32_t bell;       /* the monitor sleeps while this is 0 */
    _Atomic uint32_t wants_look; /* before its time */
    _Atomic uint32_t tenure;
    _Atomic int32_t monitor_tid; /* of the latest monitor, which may have ended */

    /* The host's processes share these two in the mailbox of the oldest. */
    _Atomic uint64_t
        polled_ns;          /* on the monotonic clock: when one last read the snapshot request */
    _Atomic uint64_t token; /* of the request that it found */
} hd_mailbox;
