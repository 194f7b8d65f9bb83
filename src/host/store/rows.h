/* Reading a recording's tables. The file may come from anyone, so check every value read. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Only for checking a file and for migrating it: readers can count on the whole schema. */
bool hd_database_has_table(sqlite3 *database, const char *table);

/* False if the query or any call of `visit` fails. */
typedef bool hd_row_visitor(sqlite3_stmt *row, void *context);
bool hd_each_row(sqlite3 *database, const char *query, hd_row_visitor *visit, void *context);

/* The same for a query with the parameters ?1 and ?2. */
bool hd_each_row_between(sqlite3 *database, const char *query, uint32_t first, uint32_t last,
                         hd_row_visitor *visit, void *context);

/* The query's first row, to be finalized, or NULL. It may use one or both of the keys. */
sqlite3_stmt *hd_find_row(sqlite3 *database, const char *query, uint32_t key, uint32_t second_key);

/* "" for NULL. */
const char *hd_column_text(sqlite3_stmt *row, int column);

/* 0 for a negative value. */
uint64_t hd_column_count(sqlite3_stmt *row, int column);
