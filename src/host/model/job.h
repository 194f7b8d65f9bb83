/* A recorded job in memory: its processes, call paths, costs and findings. */
#pragma once

#include "host/model/costs.h"
#include "host/model/load.h"
#include "host/model/time_account.h"
#include "host/model/verdict.h"

typedef struct {
    uint64_t total, complete, lost;
} hd_sample_counts;

/* Times count from the start of the job. */
typedef struct {
    uint32_t flags; /* HD_THREAD_* */
    uint64_t origin_ns, bin_ns;
    hd_costs *costs; /* several may have the same paths and state */
    GArray *bins;    /* hd_bin_record, whose `total` indexes `costs` unless `filled` is 0 */
} hd_thread_profile;

/* One process image: a fork or an exec starts another. Several may share a rank. */
typedef struct {
    int32_t rank; /* 0 in a job without ranks; HD_NO_RANK outside the ranks, and then not counted */
    int32_t pid;
    const char *host, *program;
    uint64_t start_ns, end_ns;
    hd_ending ending;
    int32_t ending_signal;
    uint32_t threads; /* ever started, less MPI's helpers */
    hd_sample_counts samples;
    uint64_t state_ns[HD_STATE_COUNT];
    uint64_t cpu_ns;
    uint64_t own_ns;     /* spent in heddle's handler */
    uint64_t monitor_ns; /* the processor time of heddle's own thread */
    uint32_t step;       /* from 1; 0 outside the ranks */
    hd_load load;
    hd_time_account account; /* all zeroes in a recording of format 1 */
} hd_process;

#define HD_EXIT_UNKNOWN (-1)

/* One launch of a job that made several; see job_step.h. */
typedef struct {
    char **command;
    uint64_t start_ns, wall_ns; /* the start counts from that of the job */
    int exit_status;            /* the launcher's */
    int32_t ranks;
    uint32_t first_process, processes; /* a run of the job's processes */
    GPtrArray *findings;               /* those of the job's that are this step's; not owned */
    GPtrArray *notices;                /* char * */
    hd_verdict verdict;
} hd_job_step;

typedef struct {
    char **command;
    uint64_t start_epoch_ns, wall_ns;
    int exit_status;
    int32_t ranks; /* 1 for a job without a launcher; with several steps, of the largest */
    hd_paths *paths;
    GArray *processes; /* hd_process, by rising step and rank; those outside the ranks last */
    hd_metrics *metrics;
    hd_costs
        *costs; /* summed over all ranks and threads; as read from a recording, the basic values */
    GPtrArray *findings;    /* hd_finding, the gravest first */
    GPtrArray *notices;     /* char *: what could not be measured, and why */
    GStringChunk *texts;    /* holds the processes' names */
    GArray *steps;          /* hd_job_step; empty unless there are several */
    guint notices_of_steps; /* as read from a recording: so many of the last notices are theirs */
    hd_verdict verdict;     /* what holds for all steps */
    bool owns_paths;
} hd_job;

hd_job *hd_job_new(void);
/* The paths stay the caller's. */
hd_job *hd_job_new_with_paths(hd_paths *paths);
void hd_job_free(hd_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_job, hd_job_free)

/* Adds a notice unless the job has an equal one. */
void hd_job_notice(hd_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An empty array that owns its hd_thread_profile elements. */
GArray *hd_thread_profiles_new(void);

/* Appends a thread with no costs and no bins. The pointer is valid until the next append. */
hd_thread_profile *hd_thread_profiles_add(GArray *threads, guint width);
