/* Finds the ranks of a running job, by every way that its launcher allows. */
#pragma once

#include "host/attach/find/ranks.h"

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
    const char *job;          /* the id of a Slurm job, which then stands in place of `pid` */
} hd_find_options;

/* `pid` is a launcher, something that runs one (a script, `heddle run`), or a single process.
 * A job that is still starting gives the ranks that exist so far. Several jobs below `pid`, as
 * after MPI_Comm_spawn, are numbered one after another. */
hd_ranks *hd_ranks_find(pid_t pid, const hd_find_options *options, GError **error);

/* Sets MPIR_being_debugged in the starter and in this host's ranks until hd_ranks_free, or until
 * heddle dies, and gives the starter a moment to reach MPIR_Breakpoint. For another host's ranks,
 * run `heddle remote --announce PID...` there: it keeps the variable set until its stdin ends. */
void hd_ranks_announce(hd_ranks *ranks);
