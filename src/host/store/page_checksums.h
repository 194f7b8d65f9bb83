/* A checksum at the end of each page of a recording, in bytes that SQLite sets aside and ignores.
 * A page is checked as it is read, so the cost follows what a command reads, not the file's size.
 */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* For a new, empty database: every page gets its checksum as it is written. */
int hd_page_checksums_write(sqlite3 *database);

/* Makes every read of a changed page fail from now on. Returns false, and does nothing, if the
 * first page has no valid checksum. That page changes whenever SQLite edits a file. */
bool hd_page_checksums_verify(sqlite3 *database);

/* Whether the file has room for checksums, which it keeps through any edit. */
bool hd_page_checksums_were_written(sqlite3 *database);

/* Whether any page so far was wrong or could not be read. */
bool hd_page_checksums_failed(sqlite3 *database);
