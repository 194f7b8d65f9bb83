/* What one process recorded about waiting for other ranks, and what is concluded about it. */
#pragma once

#include "core/format/lateness.h"
#include "host/blame/excess.h"

typedef struct {
    uint32_t round; /* an index into the process's rounds */
    hd_id activity;
    double ns;
} hd_lead_up;

/* The job's time after MPI_Init is cut into at most this many equal moments. */
#define HD_MOMENTS 2048

typedef struct {
    uint32_t moment;
    hd_id activity; /* 0 for a call of MPI that is not a round */
    double ns;
} hd_sighting;

typedef struct {
    uint32_t process; /* its index in the job */
    int32_t rank;
    int32_t first_rank; /* of its world; only within one do communicators' ids differ */
    /* The threads that stand still while it waits: 1, and more for a team that is left idle. */
    double threads_held;

    const hd_round_record *rounds;
    uint32_t round_count;
    GArray *lead_ups; /* hd_lead_up */

    /* The rest is of the thread that spent the most time in MPI. */
    GArray *work;            /* hd_amount: its time outside MPI */
    GArray *sightings;       /* hd_sighting */
    double exchange_ns;      /* in calls that can wait for other ranks, rounds included */
    double calls, bytes;     /* of those; a call that only starts a request is not counted */
    bool waits_each_time;    /* nearly every call took long at its costliest receive */
    GArray *peers;           /* int32_t: the ranks that it sent to */
    bool exchanges_with_all; /* through calls that name no peer */
} hd_rank_waits;

/* Of one process, in one family of calls. */
typedef struct {
    double waited_ns; /* the part of its time in them that went on waiting for late ranks */
    double caused_ns; /* the idleness of all the threads that waited for it */
    double
        certain_ns; /* the part that no want of processors explains; noise can make it negative */
    GArray *shares; /* hd_amount: parts of caused_ns, which may repeat an activity */

    /* More idleness, beside caused_ns. The process did no more than those who waited for it, but
     * they could not do their part at the same time. */
    double chain_ns;
    GArray *chain_shares;
} hd_lateness;
