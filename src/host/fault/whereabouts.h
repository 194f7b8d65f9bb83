/* Where the threads of many snapshots were, as the related entries of a finding. */
#pragma once

#include "host/fault/stack_groups.h"
#include "host/model/process_snapshot.h"

/* The stack of a path, without heddle's marker and the C library's start-up frames. */
hd_named_stack *hd_snapshot_stack(const hd_paths *paths, hd_id path);

/* The thread that speaks for its process: one in MPI, or else the first. NULL if it has none. */
const hd_thread_snapshot *hd_snapshot_leader(const hd_process_snapshot *snapshot);

typedef struct hd_whereabouts hd_whereabouts;

hd_whereabouts *hd_whereabouts_new(const hd_paths *paths);

/* A NULL `note` is made from the stack. `thread` may be NULL, for a process that has none. Entries
 * that are not `foremost` are listed last. It returns the entry, whose wait the caller may fill in.
 */
hd_finding *hd_whereabouts_add(hd_whereabouts *places, int32_t rank,
                               const hd_thread_snapshot *thread, const char *note, bool foremost);

/* Adds every thread of the snapshot. */
void hd_whereabouts_add_snapshot(hd_whereabouts *places, const hd_process_snapshot *snapshot);

/* Appends the merged stacks to the finding's related entries, and frees `places`. */
void hd_whereabouts_finish(hd_whereabouts *places, hd_finding *finding);
