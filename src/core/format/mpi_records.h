/* The segment's tables of the MPI profile and log. */
#pragma once

#include "core/format/profile.h"

#include <heddle/mpi_tool.h>

/* One heddle_mpi_identity, in a process that called an MPI. */
#define HD_KIND_MPI_IDENTITY HD_KIND('M', 'P', 'I', 'D')

/* Bin 0 counts empty messages, and bin n those of 2^(n-1) bytes or more, up to the next bin. */
#define HD_MPI_SIZE_BINS 34

static inline unsigned hd_mpi_size_bin(uint64_t bytes)
{
    unsigned bin = bytes ? 64 - (unsigned)__builtin_clzll(bytes) : 0;
    return bin < HD_MPI_SIZE_BINS ? bin : HD_MPI_SIZE_BINS - 1;
}

/* Of one thread: a record for each function and call site. */
#define HD_KIND_MPI_SITE HD_KIND('M', 'P', 'I', 'S')
typedef struct {
    hd_frame site;
    uint32_t function;
    uint32_t quick; /* its calls are not being timed, so samples stand in */
    uint64_t calls; /* counted on entry */
    uint64_t bytes;
    uint64_t timed_calls, timed_ns;
    uint64_t sampled_ns;
    uint32_t in_timed_call; /* 1 until the call returns, which it may never do */
    uint32_t usual_calls;   /* timed ones that took at least a quarter of the mean so far */
    uint64_t unfinished_ns; /* the samples that have fallen inside that call */
    uint64_t sizes[HD_MPI_SIZE_BINS];
} hd_mpi_site_record;

static inline uint64_t hd_mpi_site_time_ns(const hd_mpi_site_record *record)
{
    return record->timed_ns + record->sampled_ns +
           (record->in_timed_call ? record->unfinished_ns : 0);
}

/* Of one thread: a record for each world rank that it moved data to or from by its own call. */
#define HD_KIND_MPI_PEER HD_KIND('M', 'P', 'I', 'P')
typedef struct {
    int32_t rank;
    uint32_t fetched; /* 1 if the data came from the peer, by a one-sided call */
    uint64_t messages;
    uint64_t bytes;
} hd_mpi_peer_record;

/* The log keeps a process's first calls, and its latest ones in a ring that follows them. */
#define HD_KIND_MPI_EVENT HD_KIND('M', 'P', 'I', 'E')
#define HD_MPI_LOG_FIRST 8192
#define HD_MPI_LOG_LATEST 8192
#define HD_MPI_NOT_RETURNED UINT64_MAX
typedef struct {
    _Atomic uint64_t number; /* from 1; 0 while the record is being filled */
    hd_frame site;
    uint64_t start_ns;
    uint64_t duration_ns;
    uint32_t thread;
    uint32_t function;
    char arguments[344]; /* ends with a zero, unless the process died while writing it */
} hd_mpi_event_record;
