/* Each table that format 1 lacks, or has in another shape, is made in memory as today's schema has
 * it. SQLite looks for a name among those temporary tables first, so no reader need know. */
#include "host/store/migration/from_1.h"

#include "host/store/migration/findings_from_1.h"
#include "host/store/migration/frames_from_1.h"
#include "host/store/migration/quantities.h"
#include "host/store/schema.h"

typedef struct {
    const char *table;
    const char *source;  /* the table of format 1 that fills it; NULL for none */
    const char *columns; /* in terms of the source's */
    bool is_required;    /* format 1 made its other tables only for a job that needed them */
} conversion;

static const conversion conversions[] = {
    {"functions", NULL, NULL, false},
    {"steps", NULL, NULL, false},
    {"step_arguments", NULL, NULL, false},
    {"step_notices", NULL, NULL, false},

    {"metrics", NULL, NULL, false},
    {"amounts", NULL, NULL, false},
    {"spreads", "spreads", "*, 1", false},
    {"bands", "bands", "*, 1", false},

    {"processes", "processes",
     "*, rank >= 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0", true},
    {"exact_profiles", NULL, NULL, false},
    {"memory", NULL, NULL, false},
    {"memory_series", NULL, NULL, false},
    {"hosts", NULL, NULL, false},
    {"gpu_losses", "gpu_losses", "*, 1", false},

    /* Format 1 kept no losses, but has the advice that it drew from them among its findings. */
    {"losses", NULL, NULL, false},
    {"findings", NULL, NULL, false},
    {"checks", "checks", "*, 1", false},

    {"io_steps", NULL, NULL, false},
    {"io_families", NULL, NULL, false},
    {"io_files", NULL, NULL, false},
    {"io_sites", NULL, NULL, false},
    {"io_processes", NULL, NULL, false},

    {"loop_steps", NULL, NULL, false},
    {"hot_functions", NULL, NULL, false},
    {"loops", NULL, NULL, false},
    {"loop_times", NULL, NULL, false},
    {"instructions", NULL, NULL, false},
    {"counters", NULL, NULL, false},

    {"mpi_library", "mpi_library", "*, 1", false},
    {"mpi_calls", "mpi_calls", "*, 1", false},
    {"mpi_ranks", "mpi_ranks", "*, 1", false},
    {"mpi_traffic", "mpi_traffic", "*, 1", false},
    {"mpi_events", "mpi_events", "*, 1", false},
    {"mpi_dropped", "mpi_dropped", "*, 1", false},
};

static bool convert(sqlite3 *database, const conversion *step)
{
    if (hd_schema_create_in_memory(database, step->table) != SQLITE_OK)
        return false;
    if (!step->source || !hd_database_has_table(database, step->source))
        return !step->is_required;
    g_autofree char *copy = g_strdup_printf("INSERT INTO temp.%s SELECT %s FROM main.%s",
                                            step->table, step->columns, step->source);
    return sqlite3_exec(database, copy, NULL, NULL, NULL) == SQLITE_OK;
}

/* The processes' loads had a table of their own. */
static bool add_loads(sqlite3 *database)
{
    static const char copy[] =
        "UPDATE temp.processes SET (workers, runtime_ns, useful_ns, most_useful_ns, workers_own_ns,"
        " busiest_own_ns, runnable_ns, preempted_ns) = (SELECT workers, runtime_ns, useful_ns,"
        " most_useful_ns, own_ns, busiest_own_ns, runnable_ns, preempted_ns FROM main.loads"
        " WHERE process = id)";
    if (!hd_database_has_table(database, "loads"))
        return true;
    g_autoptr(sqlite3_stmt) stray = hd_find_row(
        database, "SELECT 1 FROM main.loads WHERE process NOT IN (SELECT id FROM processes)", 0, 0);
    return !stray && sqlite3_exec(database, copy, NULL, NULL, NULL) == SQLITE_OK;
}

/* Format 1 kept the monitor's time by rank, so the rank's first process gets all of it. */
static bool add_monitor_times(sqlite3 *database)
{
    return !hd_database_has_table(database, "monitor_times") ||
           sqlite3_exec(database,
                        "UPDATE temp.processes SET monitor_ns = ns FROM"
                        " (SELECT rank, min(id) AS first FROM main.processes GROUP BY rank) JOIN"
                        " (SELECT rank, sum(cpu_ns) AS ns FROM main.monitor_times GROUP BY rank)"
                        " USING(rank) WHERE id = first",
                        NULL, NULL, NULL) == SQLITE_OK;
}

bool hd_migrate_from_1(sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) version = hd_find_row(database, "PRAGMA user_version", 0, 0);
    if (!version || sqlite3_column_int(version, 0) > 1)
        return version != NULL;
    g_clear_pointer(&version, sqlite3_finalize);
    bool ok = sqlite3_exec(database, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) == SQLITE_OK;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(conversions); i++)
        ok = convert(database, &conversions[i]);
    return ok && add_loads(database) && add_monitor_times(database) &&
           hd_migrate_functions(database) && hd_migrate_quantities(database) &&
           hd_migrate_findings_from_1(database);
}
