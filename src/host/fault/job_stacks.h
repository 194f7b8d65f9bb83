/* What the snapshots of a job amount to: groups of stacks, how they move, and what is missing. */
#pragma once

#include "host/fault/stack_groups.h"
#include "host/model/process_snapshot.h"

/* A group's note, when there were several snapshots. */
#define HD_MOTION_MOVING "moving" /* its call path changed */
#define HD_MOTION_BUSY "busy"     /* it kept running in one function */
#define HD_MOTION_STUCK "stuck"   /* it stayed in one MPI call, or asleep in one place */

typedef struct {
    hd_rank_set *ranks; /* empty for a problem of the whole job */
    char *message;
} hd_stacks_problem;

typedef struct {
    int32_t size; /* the job's ranks */
    hd_rank_set *read;
    uint32_t looks;      /* the most that were taken at one process */
    uint64_t stopped_ns; /* the longest that any thread was held */
    hd_stack_groups *groups;
    GPtrArray *problems; /* hd_stacks_problem, each message once */
    GHashTable *problems_by_message;
    GPtrArray *findings;
    GPtrArray *snapshots;
} hd_job_stacks;

/* Keeps a reference to `snapshots`. `whole` is as for hd_stack_groups_new. */
hd_job_stacks *hd_job_stacks_new(const hd_paths *paths, GPtrArray *snapshots, int32_t size,
                                 bool whole);
void hd_job_stacks_free(hd_job_stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_job_stacks, hd_job_stacks_free)

/* Adds a problem if it is new, and returns its ranks for the caller to add to. */
hd_rank_set *hd_job_stacks_add_problem(hd_job_stacks *stacks, const char *message);
