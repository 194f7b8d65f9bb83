/* Sorts a host's busy threads by the processors that they may use, and divides their waits for a
 * processor among the causes. Counts are means over the job's time on the host, so that processes
 * which follow one another do not add up. */
#pragma once

#include "host/placement/host.h"

/* The busy threads that may use exactly the same processors. */
typedef struct {
    hd_processor_mask allowed, used;
    uint32_t processors;
    double threads;
    double rivals;    /* those, and the busy threads that are bound to some of the processors */
    double wanted_ns; /* running or waiting to */
    double rivals_wanted_ns;
    double queued_ns;
    double foreign_ns; /* for which the processors did something other than the job */
    double stolen_ns;  /* the part of that which a hypervisor took */
    /* The parts of `queued_ns` that each cause explains. */
    double throttled_ns, displaced_ns, crowded_ns;
} hd_crowd;

typedef struct {
    const hd_host *host;
    double span_ns;
    bool knows_load;
    GArray *crowds;            /* hd_crowd */
    const hd_crowd **crowd_of; /* by thread; NULL for one that is not busy */
    double threads, cpu_ns;    /* the busy threads, and the time of all processes */
    hd_processor_mask allowed; /* to any busy thread */
} hd_crowding;

hd_crowding hd_crowding_of(const hd_host *host);
void hd_crowding_clear(hd_crowding *crowding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_crowding, hd_crowding_clear)

#define HD_CROWD_OF(crowding, index) (&g_array_index((crowding)->crowds, hd_crowd, index))

/* The part of the job's time on the host in which the process lived. */
double hd_presence_of(const hd_crowding *crowding, const hd_placed_process *process);

/* Has the cgroup's quota held the job back in a notable part of its periods? */
bool hd_host_is_throttled(const hd_host *host);
