/* Opening a recording's file, and telling whether it is whole. */
#pragma once

#include "host/store/rows.h"
#include "host/util/error.h"

/* SQLite's file layer without locks: a recording is never edited in place, and locks are slow or
 * missing on cluster file systems. */
#define HD_DATABASE_VFS "unix-none"

/* Opens a recording read-only, with its views and triggers off, or says why it is none. A query
 * fails if what it reads does not match the file's checksums. */
sqlite3 *hd_database_open(const char *path, GError **error);

/* False once any query has failed for that reason. */
bool hd_database_was_intact(sqlite3 *database);

/* Sets the error for a recording whose contents make no sense, and returns false. */
bool hd_database_damaged(const char *path, GError **error);
