/* A snapshot is one process as it was last seen: where its threads were, what they waited for, and
 * how it ended. Paths are ids in the hd_paths that it was read with. */
#pragma once

#include "core/format/crash.h"
#include "core/format/waits.h"
#include "host/model/paths.h"

typedef struct {
    uint32_t number;
    hd_id path; /* 0 if it was never seen */
    bool fresh; /* from a snapshot, not from its last sample */
    bool in_callback;
    hd_wait_record wait;
} hd_thread_snapshot;

typedef struct {
    hd_recent_call call;
    hd_id site; /* a path, or 0 */
} hd_snapshot_call;

typedef struct {
    hd_member_record member;
    hd_id made_at; /* a path, or 0 */
} hd_snapshot_comm;

typedef struct {
    int32_t rank, ranks, pid, parent_pid;
    uint64_t world;
    char *host, *program;
    uint64_t start_epoch_ns, end_epoch_ns, resident_bytes;
    hd_ending ending;
    int32_t ending_signal;
    hd_exit_record exit_record;
    bool was_killed; /* it is dead, and had no chance to say so */
    hd_id crash_path;
    char *message, *exception; /* of the crash, or NULL */
    GArray *threads;           /* hd_thread_snapshot: the program's living ones, by number */
    GArray *calls;             /* hd_snapshot_call, latest first: of the thread that failed */
    GArray *operations;        /* hd_operation_record: the active ones */
    GArray *comms;             /* hd_snapshot_comm */
    GArray *channels;          /* hd_channel_record */
} hd_process_snapshot;

/* An empty array that owns its snapshots. */
GPtrArray *hd_process_snapshots_new(void);

/* Appends an empty snapshot. */
hd_process_snapshot *hd_process_snapshots_add(GPtrArray *snapshots);

static inline bool hd_snapshot_is_alive(const hd_process_snapshot *snapshot)
{
    return snapshot->ending == HD_ENDING_UNSEEN && !snapshot->was_killed;
}

static inline hd_thread_snapshot *hd_snapshot_thread_at(const hd_process_snapshot *snapshot,
                                                        guint index)
{
    return &g_array_index(snapshot->threads, hd_thread_snapshot, index);
}
