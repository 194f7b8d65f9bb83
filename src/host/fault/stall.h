/* Explains a job that has made no progress: a deadlock if its waits prove one, or else a hang. */
#pragma once

#include "host/model/process_snapshot.h"

typedef struct {
    const hd_paths *paths;
    const GPtrArray *snapshots;
    uint64_t token;       /* of the snapshot request that the living have answered */
    const char *duration; /* of the stall, in words */
    bool is_suspect;      /* the heartbeats alone say that it is no mere computation */
    bool is_overdue;      /* so long that not even MPI's own work excuses it */
} hd_stall;

/* NULL if the job is to be left running. */
hd_finding *hd_explain_stall(const hd_stall *stall);
