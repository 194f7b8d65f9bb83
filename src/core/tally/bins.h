/* One thread's timeline: a fixed number of bins that double in width when they run out.
 * Signal-safe. One writer at a time. */
#pragma once

#include "core/format/profile.h"
#include "core/tally/table.h"

typedef struct {
    hd_table records;
    hd_thread_record *thread;    /* holds the origin and the width */
    uint64_t end_ns;             /* the moment of the latest charge, from the origin */
    uint64_t open_ns;            /* charged to the bin that holds end_ns */
    uint32_t full_from, full_to; /* a run of bins that have no room, which a search can skip */
    uint64_t draws;
} hd_bins;

void hd_bins_init(hd_bins *timeline, hd_segment *segment, uint32_t number, hd_thread_record *thread,
                  uint64_t now_ns);

/* A charge takes the latest time before `now_ns` that no other has taken. So time that is still
 * owed is a gap where it passed, and shifts nothing that came after it. */
void hd_bins_add(hd_bins *timeline, uint32_t total, uint64_t time_ns, uint64_t cpu_ns,
                 uint64_t now_ns);
