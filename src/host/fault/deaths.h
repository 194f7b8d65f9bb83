/* Explains how a job died, from its snapshots. */
#pragma once

#include "core/job/snapshot_request.h"
#include "host/model/process_snapshot.h"

typedef struct {
    const hd_paths *paths;
    const GPtrArray *snapshots;
    int exit_status; /* HD_EXIT_UNKNOWN if it is not known */
    hd_held killed;  /* the process that was seen to be killed first; its pid is 0 for none */
} hd_deaths;

/* The snapshots of ranks, and of processes that no other started. The failure of a mere helper is
 * no fault of the job's. */
GPtrArray *hd_principals_of(const hd_deaths *deaths);

/* The first crash, or NULL. */
hd_finding *hd_explain_crash(const hd_deaths *deaths);

/* That, or a process that was killed before the hang watch's verdict. NULL for none. */
hd_finding *hd_explain_death_before_stall(const hd_deaths *deaths, const hd_finding *verdict);

/* The first crash or kill, or else something that ran out, or else a signal that ended the job.
 * NULL for none. */
hd_finding *hd_explain_death(const hd_deaths *deaths);
