/* Who sent how much to whom, between bands of the chosen ranks. */
#pragma once

#include "host/mpi/mpi_matrix.h"
#include "host/query/bands.h"

typedef struct {
    uint64_t messages, bytes;
} hd_matrix_cell;

typedef struct {
    GArray *bands;
    hd_matrix_cell *cells; /* a row for each band of senders */
    hd_matrix_cell total;
    uint64_t most_bytes;     /* of any cell */
    hd_mpi_traffic heaviest; /* the pair of single ranks with the most bytes */
} hd_matrix;

/* Holds the traffic that has chosen ranks at both ends, for the whole run. */
hd_matrix *hd_matrix_read(hd_recording *recording, const hd_filter *filter, guint most_bands,
                          GError **error);
void hd_matrix_free(hd_matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_matrix, hd_matrix_free)

static inline hd_matrix_cell *hd_matrix_at(const hd_matrix *matrix, guint from, guint to)
{
    return &matrix->cells[(size_t)from * matrix->bands->len + to];
}
