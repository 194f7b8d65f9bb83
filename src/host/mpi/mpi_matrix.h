/* The rank-to-rank matrix in a recording: point-to-point and one-sided traffic, not collectives. */
#pragma once

#include "host/store/recording.h"
#include "host/store/writer.h"

/* Data went from `source` to `dest`. Both are ranks of one step. */
typedef struct {
    int32_t source, dest;
    uint64_t messages, bytes;
} hd_mpi_traffic;

/* A pair may be written several times. */
void hd_mpi_write_traffic(hd_writer *writer, uint32_t step, const hd_mpi_traffic *traffic);

/* Lets a reader go through the steps in turn without passing over all rows for each. */
void hd_mpi_index_traffic(hd_writer *writer);

typedef void hd_mpi_traffic_visitor(const hd_mpi_traffic *traffic, void *context);

/* Visits each pair that exchanged anything once, by rising source and then dest. A job without MPI
 * has none, nor has one of several steps, whose ranks are not the same ones. */
bool hd_mpi_read_matrix(hd_recording *recording, hd_mpi_traffic_visitor *visit, void *context,
                        GError **error);
