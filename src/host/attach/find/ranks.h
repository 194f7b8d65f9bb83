/* The processes of a running job, on this host and on others. */
#pragma once

#include "host/attach/remote/remote_shell.h"
#include "host/model/rank_set.h"

#include <jansson.h>

typedef struct {
    int32_t rank;
    pid_t pid;     /* the program itself, not a script or `heddle run` around it */
    char *host;    /* NULL on this host */
    char *problem; /* why its host cannot be reached, then the cure; else NULL */
} hd_rank_process;

typedef struct {
    GPtrArray *processes; /* hd_rank_process; after a search never empty, and by ascending rank */
    int32_t size;         /* the job's ranks, found or not */
    bool launched;        /* false when no launcher numbered the processes */
    pid_t starter;        /* the launcher, or 0 */
    GPtrArray *problems;  /* char *: why ranks may be missing, each with its cure */

    hd_remote_shell shell;
    uint64_t timeout_ns;
    GPtrArray *announcements;
} hd_ranks;

/* Holds no process yet. */
hd_ranks *hd_ranks_new(void);
void hd_ranks_free(hd_ranks *ranks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_ranks, hd_ranks_free)

/* Forgets the processes of the other ranks. A NULL set keeps all. */
void hd_ranks_keep(hd_ranks *ranks, const hd_rank_set *wanted);

/* An empty array that owns its hd_rank_process, and the way to add to it. */
GPtrArray *hd_rank_processes_new(void);
void hd_rank_processes_add(GPtrArray *processes, int32_t rank, pid_t pid, const char *host);
/* Processes of one rank keep their order. */
void hd_rank_processes_sort(GPtrArray *processes);
#define HD_RANK_PROCESS(processes, i) ((hd_rank_process *)g_ptr_array_index(processes, i))

typedef struct {
    const char *host;
    GPtrArray *processes; /* hd_rank_process, which belong to the hd_ranks */
} hd_host_ranks;

/* hd_host_ranks for each other host that has given no trouble so far. */
GArray *hd_ranks_by_host(const hd_ranks *ranks);

/* [[rank, pid]] */
json_t *hd_json_ranks(const GPtrArray *processes);
GPtrArray *hd_ranks_from_json(const json_t *rows);
