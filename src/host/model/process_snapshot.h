/* A snapshot is one process as it was last seen: where its threads were, what they waited for, and
 * how it ended. It is read from the process's segment (fault/read_snapshots.h), or from outside
 * (attach/survey.h, attach/read/core_file.h), which tells nothing of waits. Paths are ids in the
 * hd_paths that it was read with. */
#pragma once

#include "core/format/clues.h"
#include "core/format/crash.h"
#include "core/format/waits.h"
#include "host/model/memory_use.h"
#include "host/model/paths.h"

typedef struct {
    uint32_t number; /* in the order of starting; from outside, in the order of listing */
    int32_t tid;
    hd_id path; /* 0 if it was never seen */
    bool fresh; /* from a snapshot, not from its last sample */
    bool in_callback;
    bool runs_python;
    bool is_blocked; /* it was seen from outside to wait in the kernel */
    hd_wait_record wait;
    hd_obstacle obstacle;
    int32_t descriptor; /* of an obstacle that is a file */
    const char *file;   /* likewise; an interned string */
} hd_thread_snapshot;

typedef struct {
    hd_recent_call call;
    hd_id site; /* a path, or 0 */
} hd_snapshot_call;

typedef struct {
    hd_member_record member;
    hd_id made_at; /* a path, or 0 */
} hd_snapshot_comm;

/* In the order of the MPI's message queues. */
typedef enum {
    HD_PENDING_SEND,
    HD_PENDING_RECEIVE,
    HD_PENDING_UNEXPECTED,
    HD_PENDING_KINDS
} hd_pending_kind;

typedef struct {
    hd_pending_kind kind;
    int32_t peer, tag; /* negative for any */
    int64_t bytes;
    char communicator[65];
} hd_pending_message;

/* The exception that ended a Python script, after which the process lived on. */
typedef struct {
    hd_crash_kind kind; /* HD_CRASH_NONE if there was none */
    uint64_t epoch_ns;
    hd_id path;
    char *exception, *message;
} hd_script_end;

/* Each is as its record in core/format/clues.h, or all zeroes, with a path for each node. */
typedef struct {
    hd_overflow_record record;
    hd_id largest;     /* the path of that frame alone */
    const char *array; /* the largest array there, or NULL; an interned string */
    uint32_t array_line;
} hd_overflow;

typedef struct {
    hd_shortage_record record;
    hd_id made_at, refused_at;
    const char *file; /* an interned string, or NULL */
} hd_shortage;

typedef struct hd_process_snapshot {
    int32_t rank, ranks, pid, parent_pid;
    uint64_t world;
    char *host, *program;
    uint64_t start_epoch_ns, end_epoch_ns, resident_bytes;
    hd_ending ending;
    int32_t ending_signal;
    hd_exit_record exit_record;
    bool was_killed;       /* it is dead, and had no chance to say so */
    bool was_outlived;     /* and the job had not begun to end by then */
    hd_last_memory memory; /* all zeroes for a process that ended in peace */
    hd_id crash_path;
    char *message, *exception; /* of the crash, or NULL */
    hd_script_end script_end;
    hd_overflow overflow;
    hd_shortage shortage;
    hd_pulse_record pulse;
    bool has_pulse, waits_in_mpi;
    uint32_t lost_threads; /* that the fork which made it did not copy */
    hd_id fork_path;
    GArray *kills;      /* hd_kill_record */
    GArray *threads;    /* hd_thread_snapshot: the program's living ones, by number */
    GArray *calls;      /* hd_snapshot_call, latest first: of the thread that failed */
    GArray *operations; /* hd_operation_record: the active ones */
    GArray *comms;      /* hd_snapshot_comm */
    GArray *channels;   /* hd_channel_record */

    /* The rest is set only from outside. */
    char *problem;         /* why some or all threads are missing, then the cure; else NULL */
    uint64_t stopped_ns;   /* the longest that a thread was held after its stop was seen */
    GArray *pending;       /* hd_pending_message; NULL unless the MPI's queues were read */
    char *pending_problem; /* a clause that says why reading those queues failed, or NULL */
    struct hd_process_snapshot *earlier; /* the process as it was seen before, or NULL */
} hd_process_snapshot;

/* An empty array that owns its snapshots. */
GPtrArray *hd_process_snapshots_new(void);

/* Appends an empty snapshot. */
hd_process_snapshot *hd_process_snapshots_add(GPtrArray *snapshots, int32_t rank, int32_t pid);

/* Empties the snapshot for another look at its process. What it held becomes its `earlier`. */
void hd_process_snapshot_renew(hd_process_snapshot *snapshot);

static inline bool hd_snapshot_is_alive(const hd_process_snapshot *snapshot)
{
    return snapshot->ending == HD_ENDING_UNSEEN && !snapshot->was_killed;
}

static inline hd_thread_snapshot *hd_snapshot_thread_at(const hd_process_snapshot *snapshot,
                                                        guint index)
{
    return &g_array_index(snapshot->threads, hd_thread_snapshot, index);
}
