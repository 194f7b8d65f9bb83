#include "host/store/run.h"

#include "host/store/database.h"

void hd_run_clear(hd_run *run)
{
    g_clear_pointer(&run->command, g_strfreev);
}

bool hd_run_load(sqlite3 *database, hd_run *run)
{
    g_autoptr(sqlite3_stmt) row =
        hd_find_row(database, "SELECT id, finished, with_source, start_epoch_ns FROM run", 0, 0);
    char **command =
        row ? hd_find_texts(database, "SELECT text FROM arguments ORDER BY position", 0) : NULL;
    if (command)
        *run = (hd_run){.id = g_ascii_strtoull(hd_column_text(row, 0), NULL, 16),
                        .finished = sqlite3_column_int(row, 1),
                        .with_source = sqlite3_column_int(row, 2),
                        .command = command,
                        .start_epoch_ns = hd_column_count(row, 3)};
    return command != NULL;
}

bool hd_run_read(const char *path, hd_run *run, GError **error)
{
    g_autoptr(sqlite3) database = hd_database_open(path, error);
    return database && (hd_run_load(database, run) || hd_database_damaged(path, error));
}
