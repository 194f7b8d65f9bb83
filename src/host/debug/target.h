/* The job under a debugger, started or joined: its chosen ranks, its output, and its end. */
#pragma once

#include "host/debug/launch.h"

#define HD_MOST_DEBUGGED_RANKS 256
#define HD_STATUS_TIMED_OUT 124

typedef struct {
    hd_rank_set *chosen; /* NULL for all */
    const char *gdb;
    const char *remote_shell; /* NULL for the launcher's */
    uint64_t timeout_ns;      /* 0 for none */
    const char *job;          /* the Slurm job to join, in place of a process; or NULL */
} hd_debug_options;

typedef struct {
    hd_debug_options options;
    hd_held_job *job; /* NULL for a job that was joined */
    hd_ranks *ranks;
    guint handed_out;
    hd_rank_set *found;
    GPtrArray *announcers;

    bool interrupted; /* by Ctrl-C; whoever acts on it clears it */
    int end_status;   /* negative until something calls for the end */
    int sinks[2];     /* for the job's stdout and stderr */
    bool inside_line; /* the last output had no line end */
    int64_t found_at;
    guint watches[4];
} hd_debug_target;

/* From here on, SIGINT sets `interrupted`, and SIGTERM, SIGHUP and the timeout set `end_status`. */
hd_debug_target *hd_debug_target_new(const hd_debug_options *options);
void hd_debug_target_free(hd_debug_target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_debug_target, hd_debug_target_free)

bool hd_debug_target_start(hd_debug_target *target, const hd_job_plan *plan, GError **error);
bool hd_debug_target_join(hd_debug_target *target, pid_t pid, GError **error);

/* The next process of a chosen rank that is ready for a debugger, or NULL. It stays valid until
 * events are handled. A choice of ranks that does not fit the job is told, and sets `end_status`.
 */
const hd_rank_process *hd_debug_target_next(hd_debug_target *target);

/* Calls `take` for each chosen rank as it gets ready, until all are or the rest seem not to come.
 * False if none came, or if the end was called for; the cause has then been told. */
bool hd_debug_target_gather(hd_debug_target *target,
                            void (*take)(const hd_rank_process *process, void *context),
                            void *context);

bool hd_debug_target_has_output(const hd_debug_target *target);
void hd_debug_target_show_output(hd_debug_target *target);

/* Shows the output so far, and moves to the start of a line for heddle's own text. */
void hd_debug_target_make_room(hd_debug_target *target);

/* True once a job that heddle started has ended, or the end has been called for. */
bool hd_debug_target_is_over(const hd_debug_target *target);

/* Handles events for a moment and shows output. Ctrl-C calls for the end. */
void hd_debug_target_idle(hd_debug_target *target);

/* Waits for a started job, or ends it if `end_status` says so. Returns heddle's exit status. */
int hd_debug_target_finish(hd_debug_target *target);

/* Calls for the end with a failure, unless the job has failed by itself. */
void hd_debug_target_give_up(hd_debug_target *target);
