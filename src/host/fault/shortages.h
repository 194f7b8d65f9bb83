/* Blames a failure on whatever had used up the thing that the failing call wanted. */
#pragma once

#include "host/model/finding.h"
#include "host/model/process_snapshot.h"

/* The process that was refused something about the time of a failure, or NULL. `failed` is the
 * process whose failure it must explain, or NULL for any. */
const hd_process_snapshot *hd_short_of_something(const GPtrArray *snapshots,
                                                 const hd_process_snapshot *failed,
                                                 uint64_t failure_ns);

/* Gives the crash its cause, message and cure. The place that made most of the things becomes its
 * stack, and the place that it had a related entry. */
void hd_blame_shortage(const hd_paths *paths, const GPtrArray *snapshots,
                       const hd_process_snapshot *snapshot, hd_finding *finding);
