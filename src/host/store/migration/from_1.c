/* Format 1 had no steps. Each table whose column `step` is read even in a job of one step is hidden
 * behind a copy in memory that has it: SQLite looks for a name among the temporary tables first. */
#include "host/store/migration/from_1.h"

static const struct {
    const char *name, *step, *key;
} tables[] = {
    {"processes", "rank >= 0", NULL},
    {"findings", "0", NULL},
    {"amounts", "1", NULL},
    {"checks", "1", NULL},
    {"gpu_losses", "1", NULL},
    {"monitor_times", "1", NULL},
    {"mpi_library", "1", NULL},
    {"mpi_calls", "1", NULL},
    {"mpi_ranks", "1", NULL},
    {"mpi_events", "1", NULL},
    {"mpi_dropped", "1", NULL},
    {"spreads", "1", "step, path"},
    {"bands", "1", NULL},
};

bool hd_migrate_from_1(sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) version = hd_find_row(database, "PRAGMA user_version", 0, 0);
    if (!version || sqlite3_column_int(version, 0) > 1)
        return version != NULL;
    g_clear_pointer(&version, sqlite3_finalize);
    g_autoptr(GString) script = g_string_new("PRAGMA temp_store = MEMORY;");
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const char *name = tables[i].name;
        if (!hd_database_has_table(database, name))
            continue;
        g_string_append_printf(script, "CREATE TEMP TABLE %s AS SELECT *, %s AS step FROM main.%s;",
                               name, tables[i].step, name);
        if (tables[i].key)
            g_string_append_printf(script, "CREATE INDEX temp.%s_key ON %s(%s);", name, name,
                                   tables[i].key);
    }
    return sqlite3_exec(database, script->str, NULL, NULL, NULL) == SQLITE_OK;
}
