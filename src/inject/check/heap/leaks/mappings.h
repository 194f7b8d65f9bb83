/* The memory of this process that can hold pointers, as the system describes it. */
#pragma once

#include "core/os/peek.h"

typedef struct {
    hd_address_range range;
    bool is_break;      /* the heap that brk grows */
    bool is_unreserved; /* anonymous, with no swap set aside: how allocators map their heaps */
    bool is_heddles;
    bool is_swapped; /* in part */
} hd_mapping;

/* Visits each private, writable mapping that has been touched. False if they cannot be listed. */
bool hd_mappings_each(void (*visit)(const hd_mapping *mapping));

/* The first part of `range` that is in memory, which is empty if there is none. It may stop short
 * of the end of such a part. */
hd_address_range hd_resident_part(hd_address_range range);
