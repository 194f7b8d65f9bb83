#include "host/mpi/mpi_matrix.h"

#include "host/store/steps.h"

void hd_mpi_write_traffic(hd_writer *writer, uint32_t step, const hd_mpi_traffic *traffic)
{
    HD_WRITE_ROW(writer, "mpi_traffic", HD_INT(traffic->source), HD_INT(traffic->dest),
                 HD_INT(traffic->messages), HD_INT(traffic->bytes), HD_INT(step));
}

void hd_mpi_index_traffic(hd_writer *writer)
{
    hd_writer_execute(writer,
                      "CREATE INDEX IF NOT EXISTS mpi_traffic_by_step ON mpi_traffic(step)");
}

bool hd_mpi_read_matrix(hd_recording *recording, hd_mpi_traffic_visitor *visit, void *context,
                        GError **error)
{
    if (recording->job->steps->len)
        return true;
    int32_t ranks = recording->job->ranks;
    g_auto(hd_rows) rows = hd_rows_of_steps(
        recording, "SELECT source, dest, sum(messages), sum(bytes) FROM mpi_traffic"
                   " WHERE" HD_IN_STEPS "GROUP BY source, dest ORDER BY source, dest");
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        hd_mpi_traffic traffic = {sqlite3_column_int(row, 0), sqlite3_column_int(row, 1),
                                  hd_column_count(row, 2), hd_column_count(row, 3)};
        if (traffic.source >= 0 && traffic.source < ranks && traffic.dest >= 0 &&
            traffic.dest < ranks)
            visit(&traffic, context);
    }
    return !rows.failed || hd_database_damaged(recording->path, error);
}
