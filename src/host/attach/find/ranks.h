/* The processes of a running job, on this host and on others. */
#pragma once

#include "host/util/error.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
    int32_t rank;
    pid_t pid;     /* the program itself, not a script or `heddle run` around it */
    char *host;    /* NULL on this host */
    char *problem; /* why its host cannot be reached, then the cure; else NULL */
} hd_rank_process;

/* In the order in which they are tried. */
typedef enum {
    HD_FIND_BY_ANY,
    HD_FIND_BY_PROC,
    HD_FIND_BY_MPIR,
    HD_FIND_BY_PMIX
} hd_find_method;
#define HD_FIND_METHODS "any|proc|mpir|pmix"

/* All zero gives the defaults. */
typedef struct {
    hd_find_method method;
    const char *remote_shell; /* a command that takes a host and a shell's line, as ssh does */
    uint64_t timeout_ns;      /* for another host to answer */
    bool this_host_only;      /* ask no launcher and no other host */
} hd_find_options;

typedef struct {
    GArray *processes;   /* hd_rank_process, by ascending rank; never empty */
    int32_t size;        /* the job's ranks, found or not */
    bool launched;       /* false when no launcher numbered the processes */
    pid_t starter;       /* the launcher, or 0 */
    GPtrArray *problems; /* char *: why ranks may be missing, each with its cure */
    hd_find_method found_by;

    GStrv remote_shell;
    bool through_srun;
    uint64_t timeout_ns;
    GPtrArray *announcements;
} hd_ranks;

/* `pid` is a launcher, something that runs one (a script, `heddle run`), or a single process.
 * A job that is still starting gives the ranks that exist so far. Several jobs below `pid`, as
 * after MPI_Comm_spawn, are numbered one after another. `options` may be NULL. */
hd_ranks *hd_ranks_find(pid_t pid, const hd_find_options *options, GError **error);

/* Sets MPIR_being_debugged in the starter and in this host's ranks until hd_ranks_free, or until
 * heddle dies, and gives the starter a moment to reach MPIR_Breakpoint. For another host's ranks,
 * run `heddle remote --announce PID...` there: it keeps the variable set until its stdin ends. */
void hd_ranks_announce(hd_ranks *ranks);

void hd_ranks_free(hd_ranks *ranks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_ranks, hd_ranks_free)

/* The words that run `command` on `host`, through the launcher's remote shell or srun, with stdin
 * and stdout connected. For a NULL host, a copy of `command`. Its words arrive as they are.
 * Other hosts are expected to have heddle at the path of hd_own_executable. */
GStrv hd_ranks_command(const hd_ranks *ranks, const char *host, const char *const *command);

/* An empty array that owns its hd_rank_process, and the way to add to it. */
GArray *hd_rank_processes_new(void);
void hd_rank_processes_add(GArray *processes, int32_t rank, pid_t pid, const char *host);

#define HD_RANK_PROCESS(processes, i) (&g_array_index(processes, hd_rank_process, i))
