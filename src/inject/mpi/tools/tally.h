/* The calling thread's records of the MPI profile.
 *
 * Two clock readings cost more than a short MPI call. A site pays for them on its first calls, and
 * for as long as its calls are long. After that it is quick: its time is that of the samples that
 * fall inside its calls, which misses no long wait. */
#pragma once

#include "core/format/crash.h"
#include "core/format/mpi_records.h"
#include "core/memory/map.h"
#include "inject/mpi/entry/tool.h"
#include "inject/runtime/process.h"

#define HD_MPI_RECENT_SITES 128
#define HD_MPI_RECENT_PEERS \
    61 /* A prime, since the neighbours in a grid lie powers of two apart. */

typedef struct {
    uint64_t key;
    hd_mpi_site_record *record;
} hd_mpi_recent_site;

typedef struct {
    hd_mpi_site_record *_Atomic sampled; /* the quick site whose call the thread is in */
    hd_mpi_site_record *_Atomic timed;   /* likewise, for a call that is being timed */
    hd_recent_record *ring;              /* of the thread's latest calls, or NULL */
    hd_mpi_peer_record *recent_peers[HD_MPI_RECENT_PEERS];
    hd_mpi_recent_site recent[HD_MPI_RECENT_SITES];
    uint64_t timed_since_ns;       /* when the call that is being timed began */
    hd_map site_index, peer_index; /* to pointers to records */
    hd_map charged;                /* from a record to the time of the samples in its timed calls */
    hd_table sites, peers;
} hd_mpi_tallies;

/* NULL until the thread's first call. */
extern _Thread_local hd_mpi_tallies *hd_mpi_own_tallies;

/* Adds a message to the matrix, unless `world_rank` is HD_NO_RANK. Only after a site was found. */
void hd_mpi_tally_peer(int world_rank, bool fetched, uint64_t bytes);

static inline void hd_mpi_tally_message(hd_mpi_site_record *record, uint64_t bytes)
{
    record->bytes += bytes;
    record->sizes[hd_mpi_size_bin(bytes)]++;
}

static inline uint64_t hd_mpi_site_key(heddle_mpi_function function, uintptr_t site)
{
    return site ^ (uint64_t)function << 48;
}

static inline hd_mpi_recent_site *hd_mpi_recent(hd_mpi_tallies *own, uintptr_t site)
{
    return &own->recent[(site ^ site >> 7) % HD_MPI_RECENT_SITES];
}

hd_mpi_site_record *hd_mpi_tally_find_site(heddle_mpi_function function, uintptr_t site);

/* The record of a function and site. NULL while paused, and where the thread is not measured. */
static inline hd_mpi_site_record *hd_mpi_tally_site(heddle_mpi_function function, uintptr_t site)
{
    hd_mpi_tallies *own = hd_mpi_own_tallies;
    if (atomic_load_explicit(&hd_process_paused, memory_order_relaxed))
        return NULL;
    return own && hd_mpi_recent(own, site)->key == hd_mpi_site_key(function, site)
               ? hd_mpi_recent(own, site)->record
               : hd_mpi_tally_find_site(function, site);
}

/* For a tool inside the profile, whose call has taken `call_ns` and is about to end. The time that
 * the call's samples lack is charged now, and not after the tool has returned. */
void hd_mpi_tally_catch_up(uint64_t call_ns);

/* The record is NULL if there is nothing more to charge, as after an error. */
typedef struct {
    hd_mpi_site_record *record;
    int error;
} hd_mpi_outcome;

typedef int hd_mpi_passer(heddle_mpi_call *call);

hd_mpi_outcome hd_mpi_tally_slowly(heddle_mpi_call *call, hd_mpi_passer *pass);

/* The record of a quick site that was used lately. NULL if the call must be counted slowly. */
static HD_ALWAYS_INLINE hd_mpi_site_record *
hd_mpi_quick_site(hd_mpi_tallies *own, heddle_mpi_function function, uintptr_t site)
{
    if (HD_UNLIKELY(!own || atomic_load_explicit(&hd_process_paused, memory_order_relaxed)))
        return NULL;
    const hd_mpi_recent_site *recent = hd_mpi_recent(own, site);
    return HD_LIKELY(recent->key == hd_mpi_site_key(function, site) && recent->record->quick)
               ? recent->record
               : NULL;
}

/* Counts and times the call, which `pass` hands to the tools below. */
static HD_ALWAYS_INLINE hd_mpi_outcome hd_mpi_tally(heddle_mpi_call *call, hd_mpi_passer *pass)
{
    hd_mpi_tallies *own = hd_mpi_own_tallies;
    hd_mpi_site_record *record = hd_mpi_quick_site(own, call->function, call->site);
    if (HD_UNLIKELY(!record))
        return hd_mpi_tally_slowly(call, pass);
    record->calls++;
    atomic_store_explicit(&own->sampled, record, memory_order_relaxed);
    int error = pass(call);
    atomic_store_explicit(&own->sampled, NULL, memory_order_relaxed);
    return (hd_mpi_outcome){error ? NULL : record, error};
}
