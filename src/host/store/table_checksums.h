/* A checksum of each table's rows. SQLite's own tools, as with VACUUM or CREATE INDEX, leave the
 * checksums of pages stale but these valid. They cost a pass over each table that is used, so they
 * are only read for such a file. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#define HD_TABLE_CHECKSUMS "checksums"

/* Call it after the last row of any other table. It leaves the schema alone. Returns SQLite's
 * result. */
int hd_table_checksums_write(sqlite3 *database);

/* From now on a query of a changed table fails. `checker` is a second connection to the same file,
 * which this takes over. False if the checksums cannot be read, or a table is missing. */
bool hd_table_checksums_verify(sqlite3 *database, sqlite3 *checker);

/* Whether any query has failed for that reason. */
bool hd_table_checksums_failed(sqlite3 *database);
