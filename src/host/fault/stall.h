/* Explains a job that has made no progress: a deadlock if its waits prove one, or else a hang. */
#pragma once

#include "host/model/scene.h"

typedef struct {
    const hd_paths *paths;
    const GPtrArray *scenes;
    uint64_t token;       /* of the roll call that the living have answered */
    const char *duration; /* of the stall, in words */
    bool is_suspect;      /* the beats alone say that it is no mere computation */
    bool is_overdue;      /* so long that not even MPI's own work excuses it */
} hd_stall;

/* NULL if the job is to be left running. */
hd_finding *hd_explain_stall(const hd_stall *stall);
