#include "host/mpi/mpi_log.h"

#include "host/store/steps.h"

void hd_mpi_write_event(hd_writer *writer, const hd_mpi_event *event)
{
    HD_WRITE_ROW(writer, "mpi_events", HD_INT(event->rank), HD_INT(event->thread),
                 HD_INT(event->number), HD_INT(event->start_ns), HD_INT(event->duration_ns),
                 HD_TEXT(event->function), HD_INT(event->site), HD_TEXT(event->arguments),
                 HD_INT(event->step));
}

void hd_mpi_write_gap(hd_writer *writer, const hd_mpi_gap *gap)
{
    HD_WRITE_ROW(writer, "mpi_dropped", HD_INT(gap->rank), HD_INT(gap->after), HD_INT(gap->count),
                 HD_INT(gap->step));
}

bool hd_mpi_has_log(hd_recording *recording)
{
    g_auto(hd_rows) rows =
        hd_rows_of_steps(recording, "SELECT 1 FROM mpi_events WHERE" HD_IN_STEPS);
    return hd_rows_next(&rows) != NULL;
}

static bool read_events(hd_recording *recording, const hd_mpi_log_visitor *visitor)
{
    g_autofree char *query = g_strdup_printf(
        "SELECT rank, thread, number, start_ns + %s AS start, duration_ns, function, site,"
        " arguments, step FROM mpi_events WHERE" HD_IN_STEPS "ORDER BY start, step, rank, number",
        recording->job->steps->len ? "(SELECT start_ns FROM steps WHERE step = mpi_events.step)"
                                   : "0");
    g_auto(hd_rows) rows = hd_rows_of_steps(recording, query);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        hd_mpi_event event = {.rank = sqlite3_column_int(row, 0),
                              .thread = (uint32_t)hd_column_count(row, 1),
                              .number = hd_column_count(row, 2),
                              .start_ns = hd_column_count(row, 3),
                              .duration_ns = sqlite3_column_int64(row, 4),
                              .function = hd_column_text(row, 5),
                              .site = (hd_id)hd_column_count(row, 6),
                              .arguments = hd_column_text(row, 7),
                              .step = (uint32_t)hd_column_count(row, 8)};
        if (event.site >= recording->job->paths->sites->len)
            return false;
        visitor->event(&event, visitor->context);
    }
    return !rows.failed;
}

bool hd_mpi_read_log(hd_recording *recording, const hd_mpi_log_visitor *visitor, GError **error)
{
    if (!read_events(recording, visitor))
        return hd_database_damaged(recording->path, error);
    g_auto(hd_rows) rows = hd_rows_of_steps(
        recording, "SELECT rank, after, count, step FROM mpi_dropped WHERE" HD_IN_STEPS
                   "ORDER BY step, rank, after");
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        hd_mpi_gap gap = {sqlite3_column_int(row, 0), hd_column_count(row, 1),
                          hd_column_count(row, 2), (uint32_t)hd_column_count(row, 3)};
        visitor->gap(&gap, visitor->context);
    }
    return !rows.failed || hd_database_damaged(recording->path, error);
}
