/* The segment's tables that tell of a process's memory. */
#pragma once

#include "core/format/profile.h"
#include "core/os/cgroup.h"

/* One record of the process. Its peak is 0 until the first reading. */
#define HD_KIND_MEMORY HD_KIND('M', 'E', 'M', 'U')
typedef struct {
    _Atomic uint64_t peak_bytes;
    uint64_t resident_bytes; /* at the latest reading */
    uint64_t swapped_bytes;  /* the most that any reading found */
    uint64_t fallen_bytes;   /* the sum of all falls from one reading to the next */
    uint64_t faults, major_faults, page_bytes;
    uint64_t kernel_ns;
    /* Time in page faults: those that raised the peak, and those that did not. */
    _Atomic uint64_t filling_ns, refault_ns;
    uint64_t period_ns; /* of the series below */
    /* At a crash: at most how long before it an allocation had failed. 0 if none had. */
    uint64_t failed_allocation_ns;
    uint64_t address_limit_bytes; /* with that: the lesser of `ulimit -v` and `-d`, or 0 */
} hd_memory_record;

/* The process's life in equal periods, which double in length when they run out. A period without a
 * reading is all zeroes. */
#define HD_KIND_MEMORY_SERIES HD_KIND('M', 'E', 'M', 'S')
#define HD_MEMORY_PERIODS 64
typedef struct {
    uint64_t resident_bytes, data_bytes; /* the most that was seen */
    /* One of the paths that touched new memory, drawn with a chance in proportion to its part of
     * `touched_bytes`. */
    uint64_t touched_bytes;
    hd_node_id path;
    uint32_t spare;
} hd_memory_period;

/* Recordings hold these numbers. */
typedef enum {
    HD_LIMIT_HOST,
    HD_LIMIT_CGROUP,
    HD_LIMIT_SLURM,
    HD_LIMIT_SOURCES
} hd_limit_source;

typedef struct {
    uint64_t bytes;
    uint32_t source; /* hd_limit_source */
    uint32_t scope;  /* equal for the processes of a host that share the limit */
} hd_memory_limit;

/* One record of the process, unless it was very brief. */
#define HD_KIND_MEMORY_LIMIT HD_KIND('M', 'E', 'M', 'L')
typedef struct {
    hd_memory_limit limit; /* the tightest */
    /* The group that counts the kernel's kills for lack of memory; its version is 0 for none. */
    hd_cgroup counter;
    uint64_t kills; /* the count at a recent moment of the process's life */
    /* Set only in the checkpoint of a dead process: the count had risen when that was written. */
    uint64_t has_new_kills;
} hd_memory_limit_record;
