/* What a process's memory says about its death. */
#pragma once

#include "host/model/process_snapshot.h"

/* The process that the kernel killed for lack of memory, going by its cgroup's count, or NULL.
 * `first` is the one that is known to have been killed first, or NULL. */
const hd_process_snapshot *hd_victim_of_memory(const GPtrArray *snapshots,
                                               const hd_process_snapshot *first);

/* The number of the job's processes under the victim's limit, itself included. */
guint hd_count_beside(const GPtrArray *snapshots, const hd_process_snapshot *victim);

/* Of the processes under the victim's limit, the one that grew most of late, and how. NULL if no
 * sample saw where. */
const hd_process_snapshot *hd_grower_beside(const GPtrArray *snapshots,
                                            const hd_process_snapshot *victim, hd_growth *growth);

/* Makes the path that grew the culprit. The place that the finding had becomes a related entry. */
void hd_blame_growth(const hd_paths *paths, int32_t rank, const hd_growth *growth,
                     hd_finding *finding);

/* For a crash that has its message: adds an allocation that had just failed, and what grew before.
 */
void hd_explain_failed_allocation(const hd_paths *paths, const hd_process_snapshot *snapshot,
                                  hd_finding *finding);
