/* A block of the program's heap, as the checks know it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    HD_BY_MALLOC = 1,
    HD_BY_NEW,
    HD_BY_NEW_ARRAY,
    HD_BY_MPI,
    HD_BY_MPI_MALLOC, /* MPI_Alloc_mem returned a block of malloc's as it was */
} hd_family;

#define HD_SITE_BITS 20

typedef struct {
    uintptr_t start;
    size_t size;
    uint32_t site;
    hd_family family;
} hd_heap_block;

static inline bool hd_family_is_mpi(hd_family family)
{
    return family >= HD_BY_MPI;
}
