/* The sampled time of MPI calls by call path, which tells apart the callers of a wrapper. */
#pragma once

#include "host/model/costs.h"

typedef struct {
    hd_id path; /* ends in the MPI call */
    uint64_t time_ns;
} hd_mpi_path;

/* An hd_mpi_path for each call but those that start and end MPI, the longest time first. */
GArray *hd_mpi_paths(const hd_paths *paths, const hd_costs *costs);
