/* The recording's SQLite schema. A change that an older heddle could misread needs a new version,
 * a step in migration/ that opens the older ones, and a sample in tests/recording/formats. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#define HD_FORMAT_VERSION 2
#define HD_APPLICATION_ID 0x4844444c /* "HDDL" */

/* Creates every table and view, whatever the job will fill. A stub, which holds the recording's
 * place until the merge, gets only what hd_run_read needs. Returns SQLite's result. */
int hd_schema_create(sqlite3 *database, bool is_stub);

/* Creates one of the tables in memory, where it hides any table of that name in the file. */
int hd_schema_create_in_memory(sqlite3 *database, const char *table);
