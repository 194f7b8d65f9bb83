/* How the processes of a job stand to each other. */
#pragma once

#include "core/base/attributes.h"
#include "host/model/process_snapshot.h"

/* A job that works on for this long after it has lost a helper has got over that. */
#define HD_RECOVERY_NS (10 * HD_SECOND)

/* "rank 2", "a child of solver (process 4242)"; to be freed. */
char *hd_snapshot_words(const GPtrArray *snapshots, const hd_process_snapshot *snapshot);

/* The measured process that started it, or NULL. */
const hd_process_snapshot *hd_parent_of(const GPtrArray *snapshots,
                                        const hd_process_snapshot *child);

/* The process of the job that sent it SIGKILL, which may be itself, or NULL. */
const hd_process_snapshot *hd_killer_of(const GPtrArray *snapshots,
                                        const hd_process_snapshot *victim);

/* Of the processes that died while the job went on, the first. One that its own job killed was not
 * needed, unless it was a rank. NULL for none. */
const hd_process_snapshot *hd_first_outlived(const GPtrArray *snapshots);
