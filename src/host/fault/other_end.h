/* Which process of the job holds the other end of a pipe or a socket, or the lock on a file. */
#pragma once

#include "host/model/process_snapshot.h"

typedef struct {
    bool is_known; /* false for a process of another host, and for a file that has no other end */
    const hd_process_snapshot *holder; /* NULL if no measured process has it */
    char address[64];                  /* that a socket is connected to, or "" */
} hd_other_end;

/* For a living thread whose obstacle is a file. The holder is its own process only if no other is.
 */
hd_other_end hd_other_end_of(const GPtrArray *snapshots, const hd_process_snapshot *snapshot,
                             const hd_thread_snapshot *thread);
