/* The checks of `--check`, and the segment's tables of what they found. Signal-safe. */
#pragma once

#include "core/format/profile.h"

/* Check n has bit n. */
#define HD_CHECK_NAMES "mem|handle|mutex|meminit|mpi|cuda"
typedef enum {
    HD_CHECK_MEM = 1,
    HD_CHECK_HANDLE = 2,
    HD_CHECK_MUTEX = 4,
    HD_CHECK_MEMINIT = 8,
    HD_CHECK_MPI = 16,
    HD_CHECK_CUDA = 32,
    HD_CHECK_ALL = 63,
} hd_check;

/* The checks in the option's canonical text, which may be NULL. */
unsigned hd_checks_in(const char *option);

/* Likewise, but without those that only "all" brought in. */
unsigned hd_checks_named_in(const char *option);

/* One record: the checks that are on in this process. */
#define HD_KIND_CHECKS HD_KIND('C', 'H', 'K', 'S')

/* The gravest first. The order is part of the format. */
#define HD_FAULT_KINDS(X) \
    X(CUDA_ERROR)         \
    X(HEAP_MISUSE)        \
    X(MPI_MISMATCH)       \
    X(HANDLE_MISUSE)      \
    X(MUTEX_MISUSE)       \
    X(LOCK_ORDER)         \
    X(LEAK)               \
    X(HANDLE_LEAK)

typedef enum {
#define HD_FAULT_ID(id) HD_FAULT_##id,
    HD_FAULT_KINDS(HD_FAULT_ID)
#undef HD_FAULT_ID
    HD_FAULT_KIND_COUNT
} hd_fault_kind;

#define HD_KIND_FAULT HD_KIND('F', 'A', 'L', 'T')
#define HD_FAULTS_MAX 4096
#define HD_FAULT_RELATED_MAX 4

typedef struct {
    hd_text_id message; /* 0 in an unused entry */
    hd_node_id path;
    uint32_t other_rank; /* plus one; 0 for this process */
} hd_related_record;

typedef struct {
    _Atomic uint64_t count; /* 0 until the rest is written */
    _Atomic uint64_t bytes;
    uint32_t kind;
    hd_text_id rule, message, counted;
    hd_node_id path;
    hd_related_record related[HD_FAULT_RELATED_MAX];
    uint32_t is_lone_leak; /* one block is lost, besides any that only it points to */
} hd_fault_record;

/* A uint64_t for each fault, or fewer: the first event behind it, or 0. Processes that each see an
 * event from their own side, as they do a mismatch of collectives, give it the same number. */
#define HD_KIND_FAULT_EVENT HD_KIND('F', 'E', 'V', 'T')
