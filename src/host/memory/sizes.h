/* The resident memory of each rank and host over time. A size is the most that was seen in its
 * column. Pages that processes share count once for each. */
#pragma once

#include "host/memory/stored_memory.h"

typedef struct {
    const char *host;
    int32_t rank;   /* of a host: its lowest */
    uint32_t ranks; /* 1 for a rank */
    uint64_t peak_bytes;
    uint64_t faults, major_faults, swapped_bytes;
    hd_memory_limit limit; /* of a host: the sum of the limits that its ranks have */
    hd_growth steady;      /* of a rank: its largest that matters */
    uint64_t *bytes;       /* by column */
} hd_memory_row;

typedef struct {
    uint64_t from_ns, to_ns;
    guint columns;
    GArray *ranks, *hosts; /* hd_memory_row, by rising rank */
    uint64_t *most_bytes;  /* by column: of the largest rank */
} hd_memory_sizes;

/* For the filter's ranks and period. Without `keeps_rows` it fills only `most_bytes`. */
hd_memory_sizes *hd_memory_sizes_read(hd_recording *recording, const hd_filter *filter,
                                      guint columns, bool keeps_rows, GError **error);
void hd_memory_sizes_free(hd_memory_sizes *sizes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_memory_sizes, hd_memory_sizes_free)
