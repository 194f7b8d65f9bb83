#include "host/mpi/matrix.h"

typedef struct {
    hd_matrix *matrix;
    const hd_filter *filter;
} matrix_sums;

static void add_traffic(const hd_mpi_traffic *traffic, void *context)
{
    const matrix_sums *sums = context;
    hd_matrix *matrix = sums->matrix;
    if (!hd_filter_has_rank(sums->filter, traffic->source) ||
        !hd_filter_has_rank(sums->filter, traffic->dest))
        return;
    hd_matrix_cell *cell = hd_matrix_at(matrix, hd_band_of(matrix->bands, traffic->source),
                                        hd_band_of(matrix->bands, traffic->dest));
    cell->messages += traffic->messages;
    cell->bytes += traffic->bytes;
    matrix->total.messages += traffic->messages;
    matrix->total.bytes += traffic->bytes;
    matrix->most_bytes = MAX(matrix->most_bytes, cell->bytes);
    if (!matrix->heaviest.messages || traffic->bytes > matrix->heaviest.bytes)
        matrix->heaviest = *traffic;
}

hd_matrix *hd_matrix_read(hd_recording *recording, const hd_filter *filter, guint most_bands,
                          GError **error)
{
    g_autoptr(hd_matrix) matrix = g_new0(hd_matrix, 1);
    matrix->bands = hd_bands_new(recording->job, filter, most_bands);
    matrix->cells = g_new0(hd_matrix_cell, (size_t)matrix->bands->len * matrix->bands->len);
    if (!hd_mpi_read_matrix(recording, add_traffic, &(matrix_sums){matrix, filter}, error))
        return NULL;
    return g_steal_pointer(&matrix);
}

void hd_matrix_free(hd_matrix *matrix)
{
    g_array_unref(matrix->bands);
    g_free(matrix->cells);
    g_free(matrix);
}
