#include "host/store/schema.h"

#include <glib.h>
#include <string.h>

/* The first tables tell of the run alone. */
#define STUB_TABLES 3

static const struct {
    const char *name, *columns;
} tables[] = {
    {"run", "(id TEXT, finished INT, with_source INT, heddle TEXT, start_epoch_ns INT,"
            " wall_ns INT, exit INT, ranks INT)"},
    {"arguments", "(position INTEGER PRIMARY KEY, text TEXT)"},
    {"checksums", "(name TEXT, checksum INT)"},

    {"notices", "(text TEXT)"},

    /* A job of one step leaves these empty. */
    {"steps", "(step INTEGER PRIMARY KEY, start_ns INT, wall_ns INT, exit INT, ranks INT)"},
    {"step_arguments", "(step INT, position INT, text TEXT, PRIMARY KEY(step,"
                       " position)) WITHOUT ROWID"},
    {"step_notices", "(step INT, text TEXT)"},

    {"files", "(id INTEGER PRIMARY KEY, path TEXT)"},
    {"modules", "(id INTEGER PRIMARY KEY, path TEXT)"},
    {"functions", "(id INTEGER PRIMARY KEY, name TEXT, module INT, kind INT)"},
    {"sites", "(id INTEGER PRIMARY KEY, function INT, file INT, line INT, inlined INT)"},
    {"paths", "(id INTEGER PRIMARY KEY, parent INT, site INT)"},
    {"source", "(file INT, line INT, text TEXT, PRIMARY KEY(file, line)) WITHOUT ROWID"},

    {"metrics", "(id INTEGER PRIMARY KEY, name TEXT, words TEXT, source TEXT, unit INT, kind INT)"},
    {"costs", "(path INT, physical INT, state INT, time_ns INT, cpu_ns INT, idle_ns INT,"
              " samples INT)"},
    /* The exclusive or of the two paths is mostly 0, which takes no room. */
    {"amounts", "(metric INT, step INT, path INT, physical_xor INT, state INT, amount INT,"
                " PRIMARY KEY(metric, step, path, physical_xor, state)) WITHOUT ROWID"},
    {"spreads", "(path INT, min_ns INT, max_ns INT, sum_ns INT, min_rank INT, max_rank INT,"
                " ranks INT, step INT, PRIMARY KEY(step, path)) WITHOUT ROWID"},
    {"bands", "(band INT, timeline BLOB, step INT, PRIMARY KEY(step, band))"},

    {"processes", "(id INTEGER PRIMARY KEY, rank INT, pid INT, host TEXT, program TEXT,"
                  " start_ns INT, end_ns INT, ending INT, signal INT, threads INT, samples INT,"
                  " complete INT, lost INT, work_ns INT, overhead_ns INT, waiting_ns INT,"
                  " mpi_ns INT, blocked_ns INT, cpu_ns INT, own_ns INT, step INT,"
                  " workers INT, runtime_ns INT, useful_ns INT, most_useful_ns INT,"
                  " workers_own_ns INT, busiest_own_ns INT, runnable_ns INT, preempted_ns INT,"
                  " monitor_ns INT, computing_ns INT, kernel_ns INT, io_ns INT, in_mpi_ns INT,"
                  " for_others_ns INT, in_runtime_ns INT, no_processor_ns INT, asleep_ns INT,"
                  " transfer_ns INT, unknown_workers INT)"},
    {"profiles", "(process INTEGER PRIMARY KEY, threads BLOB)"},
    {"exact_profiles", "(process INTEGER PRIMARY KEY, threads BLOB)"},
    {"losses", "(step INT, kind INT, total_ns REAL, certain_ns REAL, places BLOB,"
               " PRIMARY KEY(step, kind))"},
    {"memory", "(process INTEGER PRIMARY KEY, peak_bytes INT, swapped_bytes INT, fallen_bytes INT,"
               " faults INT, major_faults INT, page_bytes INT, kernel_ns INT, filling_ns INT,"
               " refault_ns INT, refault_path INT, limit_bytes INT, limit_source INT,"
               " limit_scope INT, grown_bytes INT, grown_ns INT, grown_data_bytes INT,"
               " growth_path INT, step INT)"},
    {"memory_series", "(process INTEGER PRIMARY KEY, sizes BLOB)"},
    {"hosts", "(step INT, name TEXT, suspect INT, placement BLOB)"},
    {"gpu_losses", "(rank INT, dropped INT, untimed INT, unplaced INT, step INT)"},

    /* Its one row has what the job itself showed. Rules add advice when it is read. */
    {"findings", "(list BLOB)"},
    {"checks", "(ran INT, suppressed INT, step INT)"},

    /* A step whose I/O was measured has a row in the first. Each id counts from 0 in its step. */
    {"io_steps", "(step INTEGER PRIMARY KEY, busiest_other_ns INT)"},
    {"io_families", "(step INT, id INT, name TEXT, kind INT, flags INT, file_system INT,"
                    " file_system_name TEXT, members INT, has_more_members INT,"
                    " PRIMARY KEY(step, id)) WITHOUT ROWID"},
    {"io_files", "(step INT, id INT, name TEXT, kind INT, flags INT, file_system INT, family INT,"
                 " ranks TEXT, opens INT, reads INT, writes INT, syncs INT, seeks INT,"
                 " metadata INT, failed INT, bytes_read INT, bytes_written INT, time_ns INT,"
                 " PRIMARY KEY(step, id)) WITHOUT ROWID"},
    {"io_sites", "(step INT, id INT, family INT, path INT, operation INT, ranks TEXT, threads INT,"
                 " longest_ns INT, calls INT, failed INT, bytes INT, time_ns INT, size0 INT,"
                 " size1 INT, size2 INT, size3 INT, size4 INT, size5 INT, size6 INT, size7 INT,"
                 " PRIMARY KEY(step, id)) WITHOUT ROWID"},
    {"io_processes", "(step INT, process INTEGER PRIMARY KEY, rank INT, tallies BLOB)"},

    /* A step whose code was decoded has a row in the first. Each id counts from 0 in its step. */
    {"loop_steps", "(step INT)"},
    {"hot_functions", "(step INT, id INT, site INT, hot_site INT, build INT, time_ns INT,"
                      " user_ns INT, denormal_ns INT, denormal_samples INT, denormal_site INT,"
                      " sharing_ns INT, sharing_samples INT, sharing_site INT)"},
    {"loops", "(step INT, id INT, function INT, parent INT, address INT, site INT, hot_site INT,"
              " first_line INT, last_line INT, user_ns INT, processor_bits INT,"
              " denormal_samples INT, sharing_samples INT, register_samples INT, instructions INT,"
              " arithmetic INT, memory INT, divisions INT, calls INT, floating INT, packed INT,"
              " vector_bits INT, is_baseline INT, shape INT, stride INT, stride_is_mean INT, "
              "stride_is_hot INT,"
              " is_far INT, trips INT)"},
    {"loop_times", "(step INT, loop INT, site INT, own_ns INT, called_ns INT)"},
    {"instructions", "(step INT, function INT, address INT, site INT, outer_site INT, depth INT,"
                     " follows_gap INT, time_ns INT, text TEXT)"},
    {"counters", "(step INT, name TEXT, enabled_ns INT, running_ns INT)"},

    {"mpi_library", "(implementation TEXT, version TEXT, abi TEXT, step INT)"},
    {"mpi_calls", "(function TEXT, site INT, ranks TEXT, count INT, bytes INT, time_ns INT,"
                  " tally BLOB, step INT)"},
    {"mpi_ranks", "(rank INT, tallies BLOB, step INT)"},
    {"mpi_traffic", "(source INT, dest INT, messages INT, bytes INT, step INT)"},
    {"mpi_events", "(rank INT, thread INT, number INT, start_ns INT, duration_ns INT,"
                   " function TEXT, site INT, arguments TEXT, step INT)"},
    {"mpi_dropped", "(rank INT, after INT, count INT, step INT)"},
};

#define SUMS                                                        \
    "total(seconds) AS seconds, total(cpu_seconds) AS cpu_seconds," \
    " total(idle_seconds) AS idle_seconds, sum(samples) AS samples"
#define SITE_COLUMNS " functions.name AS caller, files.path AS file, nullif(line, 0) AS line,"
#define SITE_JOINS                                                                             \
    " LEFT JOIN sites ON sites.id = site LEFT JOIN functions ON functions.id = sites.function" \
    " LEFT JOIN files ON files.id = sites.file"

/* Users query these, and heddle never does. */
static const char *const views[] = {
    "heddle_run AS SELECT"
    " (SELECT group_concat(text, ' ') FROM arguments) AS command,"
    " datetime(start_epoch_ns / 1000000000, 'unixepoch') AS started,"
    " wall_ns / 1e9 AS wall_seconds, ranks, exit FROM run",

    "heddle_paths AS SELECT paths.id, nullif(parent, 0) AS parent,"
    " functions.name AS function, modules.path AS module, files.path AS file,"
    " nullif(line, 0) AS line, inlined, total(time_ns) / 1e9 AS seconds,"
    " total(cpu_ns) / 1e9 AS cpu_seconds, total(idle_ns) / 1e9 AS idle_seconds,"
    " ifnull(sum(samples), 0) AS samples"
    " FROM paths JOIN sites ON sites.id = site JOIN functions ON functions.id = sites.function"
    " JOIN modules ON modules.id = functions.module LEFT JOIN files ON files.id = sites.file"
    " LEFT JOIN costs ON costs.path = paths.id GROUP BY paths.id",

    "heddle_functions AS SELECT function, module, " SUMS
    " FROM heddle_paths GROUP BY function, module",

    "heddle_lines AS SELECT file, line, function,"
    " (SELECT text FROM source JOIN files ON files.id = source.file"
    "  WHERE files.path = heddle_paths.file AND source.line = heddle_paths.line) AS text, " SUMS
    " FROM heddle_paths WHERE line IS NOT NULL GROUP BY file, line, function",

    "heddle_ranks AS SELECT rank, host, count(*) AS processes,"
    " sum(threads) AS threads,"
    " total(work_ns + overhead_ns + waiting_ns + mpi_ns + blocked_ns) / 1e9 AS seconds,"
    " total(cpu_ns) / 1e9 AS cpu_seconds, sum(samples) AS samples, step"
    " FROM processes WHERE rank >= 0 GROUP BY step, rank",

    "heddle_time AS SELECT rank, total(computing_ns) / 1e9 AS computing,"
    " CASE WHEN 'kernel' IN (SELECT name FROM metrics) THEN total(kernel_ns) / 1e9 END AS kernel,"
    " total(io_ns) / 1e9 AS io, total(in_mpi_ns) / 1e9 AS mpi,"
    " total(for_others_ns) / 1e9 AS waiting, total(in_runtime_ns) / 1e9 AS runtime,"
    " total(no_processor_ns) / 1e9 AS no_processor, total(asleep_ns) / 1e9 AS asleep, step"
    " FROM processes WHERE rank >= 0 GROUP BY step, rank",

    "heddle_memory AS SELECT rank, host, pid, program, peak_bytes,"
    " nullif(limit_bytes, 0) AS limit_bytes, faults, major_faults, swapped_bytes,"
    " ifnull(grown_bytes * 1e9 / grown_ns, 0) AS growth_bytes_per_second, memory.step"
    " FROM memory JOIN processes ON processes.id = process",

    "heddle_steps AS SELECT step,"
    " (SELECT group_concat(text, ' ') FROM step_arguments WHERE step = steps.step) AS command,"
    " ranks, start_ns / 1e9 AS start_seconds, wall_ns / 1e9 AS wall_seconds, exit FROM steps"
    " UNION ALL SELECT 1, command, ranks, 0.0, wall_seconds, exit FROM heddle_run"
    " WHERE NOT EXISTS (SELECT 1 FROM steps)",

    "heddle_amounts AS SELECT name AS metric, sum(amount) AS amount, path, function, file, line,"
    " step FROM amounts JOIN metrics ON metrics.id = amounts.metric"
    " JOIN heddle_paths ON heddle_paths.id = path GROUP BY amounts.metric, step, path",

    "heddle_io AS SELECT io_files.name AS path, io_families.name AS family,"
    " file_system_name AS file_system, ranks, opens, reads, writes, syncs, seeks, metadata, failed,"
    " bytes_read, bytes_written, time_ns / 1e9 AS seconds, io_files.step FROM io_files"
    " JOIN io_families ON io_families.step = io_files.step AND io_families.id = io_files.family",

    "heddle_io_calls AS SELECT io_families.name AS family, CASE operation WHEN 0 THEN 'open'"
    " WHEN 1 THEN 'read' WHEN 2 THEN 'write' WHEN 3 THEN 'sync' WHEN 4 THEN 'seek'"
    " WHEN 5 THEN 'metadata' WHEN 6 THEN 'print' ELSE 'scan' END AS operation, path, ranks,"
    " calls AS count, failed, bytes, time_ns / 1e9 AS seconds, io_sites.step FROM io_sites"
    " JOIN io_families ON io_families.step = io_sites.step AND io_families.id = io_sites.family",

    "heddle_mpi_calls AS SELECT mpi_calls.function," SITE_COLUMNS
    " ranks, count, bytes, time_ns / 1e9 AS seconds, step FROM mpi_calls" SITE_JOINS,

    "heddle_mpi_matrix AS SELECT source, dest, sum(messages) AS messages,"
    " sum(bytes) AS bytes, step FROM mpi_traffic GROUP BY step, source, dest",

    "heddle_mpi_log AS SELECT rank, thread, number, start_ns / 1e9 + start_seconds AS start,"
    " nullif(duration_ns, -1) / 1e9 AS seconds, mpi_events.function," SITE_COLUMNS
    " arguments, step FROM mpi_events JOIN heddle_steps USING(step)" SITE_JOINS,
};

int hd_schema_create(sqlite3 *database, bool is_stub)
{
    g_autoptr(GString) script = g_string_new(NULL);
    for (size_t i = 0; i < (is_stub ? STUB_TABLES : G_N_ELEMENTS(tables)); i++)
        g_string_append_printf(script, "CREATE TABLE %s%s;", tables[i].name, tables[i].columns);
    for (size_t i = 0; !is_stub && i < G_N_ELEMENTS(views); i++)
        g_string_append_printf(script, "CREATE VIEW %s;", views[i]);
    return sqlite3_exec(database, script->str, NULL, NULL, NULL);
}

int hd_schema_create_in_memory(sqlite3 *database, const char *table)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (strcmp(tables[i].name, table) != 0)
            continue;
        g_autofree char *script = g_strconcat("CREATE TEMP TABLE ", table, tables[i].columns, NULL);
        return sqlite3_exec(database, script, NULL, NULL, NULL);
    }
    return SQLITE_NOTFOUND;
}
