/* Decides whether two buffers share a byte, whatever their datatypes. Needs hd_handles_lock. */
#pragma once

#include "inject/check/mpi/datatypes/buffers.h"

#define HD_OVERLAP_RANGES_MAX (1 << 20)

/* One buffer, to be compared with several. Start with `part` alone. */
typedef struct {
    hd_mpi_part part;
    hd_layout_bounds *ranges; /* sorted and disjoint, once a comparison has needed them */
    size_t range_count;
} hd_overlap_probe;

/* For buffers whose bounds meet. False too if the probe has over HD_OVERLAP_RANGES_MAX ranges. */
bool hd_overlap_exists(hd_overlap_probe *probe, hd_mpi_part other);

void hd_overlap_probe_end(hd_overlap_probe *probe);
