/* Sites: the call paths that allocate, each with its counts and its share of the peak.
 * For any thread. A site outlives a fork, though its path does not. */
#pragma once

#include "core/format/profile.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    HD_SITE_UNCOUNTED, /* blocks in which MPI_Alloc_mem places its own */
    HD_SITE_NO_PATH,   /* before heddle started, or on a thread that it does not know */
};

typedef struct {
    _Alignas(64) _Atomic uint64_t allocations;
    _Atomic uint64_t allocated, freed;
    /* Its live bytes when the peak `peak_seen` was reached. If there has been a later peak, the
     * site has not changed since. */
    _Atomic uint64_t at_peak, peak_seen;
    hd_node_id path;
    _Atomic uint32_t thread; /* the number of the last one to allocate here */
    bool is_runtimes;        /* MPI or a runtime allocates here, for its own use */
} hd_site_record;

/* After a fork, all earlier sites become inherited ones. */
void hd_sites_start(void);

/* The site of a path. Where both allocate, as in MPI_Alloc_mem, it is the program's. */
uint32_t hd_site_of(hd_node_id path, bool is_runtimes);

uint32_t hd_site_count(void);
hd_site_record *hd_site_at(uint32_t site);
bool hd_site_is_inherited(uint32_t site);

/* HD_NODE_ROOT if there is none in this process. */
hd_node_id hd_site_path(uint32_t site);

void hd_site_allocated(uint32_t site, size_t size);
void hd_site_freed(uint32_t site, size_t size);

/* Copies the counts into the segment. Signal-safe. */
void hd_sites_publish(void);
