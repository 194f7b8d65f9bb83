/* What is known of one process's memory. core/format/memory.h explains the fields that it shares.
 */
#pragma once

#include "core/format/memory.h"
#include "host/model/paths.h"

/* A rise of resident memory over some stretch of a process's life. */
typedef struct {
    uint64_t bytes, ns;
    uint64_t data_bytes; /* the rise of its private address space in the same time */
    hd_id path;          /* that touched most of the new memory; 0 if no sample saw it */
} hd_growth;

typedef struct {
    int32_t rank;
    uint32_t step;
    const char *host;          /* not owned */
    uint64_t start_ns, end_ns; /* from the start of the job */
    uint64_t peak_bytes, swapped_bytes, fallen_bytes;
    uint64_t faults, major_faults, page_bytes;
    uint64_t kernel_ns, filling_ns, refault_ns;
    hd_id refault_path;    /* where it spent most of `refault_ns`, or else had most faults */
    hd_memory_limit limit; /* of 0 bytes if it is not known */
    hd_growth steady;      /* all zeroes unless it kept growing long after its start */
} hd_memory_use;

/* The last third of a process's life, the last two thirds, and all of it. */
#define HD_RECENT_STRETCHES 3

/* What explains a death. */
typedef struct {
    uint64_t resident_bytes;
    hd_memory_limit limit;
    bool has_new_kills;
    uint64_t failed_allocation_ns, address_limit_bytes;
    hd_growth steady, recent[HD_RECENT_STRETCHES];
} hd_last_memory;
