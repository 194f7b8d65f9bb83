#include "host/store/loads.h"

#include "host/store/database.h"
#include "host/store/steps.h"

void hd_loads_write(hd_writer *writer, uint32_t process, const hd_load *load)
{
    HD_WRITE_ROW(writer, "loads", HD_INT(process), HD_INT(load->workers), HD_INT(load->runtime_ns),
                 HD_INT(load->useful_ns), HD_INT(load->most_useful_ns), HD_INT(load->own_ns),
                 HD_INT(load->busiest_own_ns), HD_INT(load->runnable_ns),
                 HD_INT(load->preempted_ns));
}

static bool read_load(sqlite3_stmt *row, void *context)
{
    GArray *loads = context;
    uint64_t process = hd_column_count(row, 0);
    if (process >= loads->len)
        return false;
    g_array_index(loads, hd_load, process) =
        (hd_load){hd_column_count(row, 1), hd_column_count(row, 2), hd_column_count(row, 3),
                  hd_column_count(row, 4), hd_column_count(row, 5), hd_column_count(row, 6),
                  hd_column_count(row, 7), hd_column_count(row, 8)};
    return true;
}

GArray *hd_loads_read(hd_recording *recording, GError **error)
{
    guint count = recording->job->processes->len;
    uint32_t first = hd_recording_process_id(recording, 0);
    g_autoptr(GArray) loads = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(hd_load)), count);
    g_autofree char *query = g_strdup_printf(
        "SELECT process - %u, workers, runtime_ns, useful_ns, most_useful_ns, own_ns,"
        " busiest_own_ns, runnable_ns, preempted_ns FROM loads"
        " WHERE (process >= %u AND process < %u) OR process NOT IN (SELECT id FROM processes)",
        first, first, first + count);
    if (!hd_each_row(recording->database, query, read_load, loads)) {
        hd_database_damaged(recording->path, error);
        return NULL;
    }
    return g_steal_pointer(&loads);
}
