#include "host/store/schema.h"

const char hd_schema_tables[] =
    "CREATE TABLE run(id TEXT, finished INT, with_source INT, heddle TEXT, start_epoch_ns INT,"
    " wall_ns INT, exit INT, ranks INT);"
    "CREATE TABLE arguments(position INTEGER PRIMARY KEY, text TEXT);"
    "CREATE TABLE files(id INTEGER PRIMARY KEY, path TEXT);"
    "CREATE TABLE modules(id INTEGER PRIMARY KEY, path TEXT);"
    "CREATE TABLE functions(id INTEGER PRIMARY KEY, name TEXT, module INT, kind INT);"
    "CREATE TABLE sites(id INTEGER PRIMARY KEY, function INT, file INT, line INT, inlined INT);"
    "CREATE TABLE paths(id INTEGER PRIMARY KEY, parent INT, site INT);"
    "CREATE TABLE costs(path INT, physical INT, state INT, time_ns INT, cpu_ns INT, idle_ns INT,"
    " samples INT);"
    "CREATE TABLE processes(id INTEGER PRIMARY KEY, rank INT, pid INT, host TEXT, program TEXT,"
    " start_ns INT, end_ns INT, ending INT, signal INT, threads INT, samples INT, complete INT,"
    " lost INT, work_ns INT, overhead_ns INT, waiting_ns INT, mpi_ns INT, blocked_ns INT,"
    " cpu_ns INT, own_ns INT, step INT);"
    "CREATE TABLE profiles(process INTEGER PRIMARY KEY, threads BLOB);"
    "CREATE TABLE source(file INT, line INT, text TEXT, PRIMARY KEY(file, line)) WITHOUT ROWID;"
    "CREATE TABLE findings(id INTEGER PRIMARY KEY, explains INT, kind TEXT, ranks TEXT,"
    " message TEXT, saving_seconds REAL, step INT);"
    "CREATE TABLE finding_frames(finding INT, function TEXT, file TEXT, line INT);"
    "CREATE TABLE notices(text TEXT);";

#define SUMS                                                        \
    "total(seconds) AS seconds, total(cpu_seconds) AS cpu_seconds," \
    " total(idle_seconds) AS idle_seconds, sum(samples) AS samples"

const char hd_schema_views[] =
    "CREATE VIEW heddle_run AS SELECT"
    " (SELECT group_concat(text, ' ') FROM arguments) AS command,"
    " datetime(start_epoch_ns / 1000000000, 'unixepoch') AS started,"
    " wall_ns / 1e9 AS wall_seconds, ranks, exit FROM run;"

    "CREATE VIEW heddle_paths AS SELECT paths.id, nullif(parent, 0) AS parent,"
    " functions.name AS function, modules.path AS module, files.path AS file,"
    " nullif(line, 0) AS line, inlined, total(time_ns) / 1e9 AS seconds,"
    " total(cpu_ns) / 1e9 AS cpu_seconds, total(idle_ns) / 1e9 AS idle_seconds,"
    " ifnull(sum(samples), 0) AS samples"
    " FROM paths JOIN sites ON sites.id = site JOIN functions ON functions.id = sites.function"
    " JOIN modules ON modules.id = functions.module LEFT JOIN files ON files.id = sites.file"
    " LEFT JOIN costs ON costs.path = paths.id GROUP BY paths.id;"

    "CREATE VIEW heddle_functions AS SELECT function, module, " SUMS
    " FROM heddle_paths GROUP BY function, module;"

    "CREATE VIEW heddle_lines AS SELECT file, line, function,"
    " (SELECT text FROM source JOIN files ON files.id = source.file"
    "  WHERE files.path = heddle_paths.file AND source.line = heddle_paths.line) AS text, " SUMS
    " FROM heddle_paths WHERE line IS NOT NULL GROUP BY file, line, function;"

    "CREATE VIEW heddle_ranks AS SELECT rank, host, count(*) AS processes,"
    " sum(threads) AS threads,"
    " total(work_ns + overhead_ns + waiting_ns + mpi_ns + blocked_ns) / 1e9 AS seconds,"
    " total(cpu_ns) / 1e9 AS cpu_seconds, sum(samples) AS samples, step"
    " FROM processes WHERE rank >= 0 GROUP BY step, rank;";
