/* Reading a recording's tables. The file may come from anyone, so check every value read. */
#pragma once

#include "host/store/packing.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Only for checking a file and for migrating it: readers can count on the whole schema. */
bool hd_database_has_table(sqlite3 *database, const char *table);

typedef struct {
    sqlite3_stmt *statement;
    bool failed; /* A reader sets this too, for a row that makes no sense. No rows then follow. */
} hd_rows;

/* The query may use one or both of the keys, as ?1 and ?2. */
hd_rows hd_rows_query(sqlite3 *database, const char *query, uint32_t key, uint32_t second_key);
void hd_rows_clear(hd_rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_rows, hd_rows_clear)
/* NULL after the last row. */
sqlite3_stmt *hd_rows_next(hd_rows *rows);

/* False if the query or any call of `visit` fails. */
typedef bool hd_row_visitor(sqlite3_stmt *row, void *context);
bool hd_each_row(sqlite3 *database, const char *query, hd_row_visitor *visit, void *context);

/* The query's first row, to be finalized, or NULL. */
sqlite3_stmt *hd_find_row(sqlite3 *database, const char *query, uint32_t key, uint32_t second_key);

/* The first column of each row, to be freed, or NULL if the query fails. */
char **hd_find_texts(sqlite3 *database, const char *query, uint32_t key);

/* "" for NULL. */
const char *hd_column_text(sqlite3_stmt *row, int column);

/* 0 for a negative value. */
uint64_t hd_column_count(sqlite3_stmt *row, int column);
/* For a blob from hd_pack_finish. */
hd_unpacker hd_column_numbers(sqlite3_stmt *row, int column);
