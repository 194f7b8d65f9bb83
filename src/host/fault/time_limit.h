/* Whether a job that was ended from outside had been stuck, or was still advancing. */
#pragma once

#include "host/model/finding_kinds.h"
#include "host/model/process_snapshot.h"

typedef struct {
    hd_cause cause; /* HD_CAUSE_STUCK or HD_CAUSE_ADVANCING; none if that is not known */
    uint64_t since_ns, still_ns; /* when it stopped, from its start, and for how long */
    bool is_still;               /* for longer than an ordinary rest */
    bool waits_in_mpi, runs;     /* some ranks, meanwhile */
} hd_motion;

hd_motion hd_last_motion(const GPtrArray *snapshots);

/* Sentences with a space before them, or ""; to be freed. */
char *hd_motion_words(hd_motion motion);
