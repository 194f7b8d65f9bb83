#include "host/store/rows.h"

bool hd_database_has_table(sqlite3 *database, const char *table)
{
    return sqlite3_table_column_metadata(database, "main", table, NULL, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

hd_rows hd_rows_query(sqlite3 *database, const char *query, uint32_t key, uint32_t second_key)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, query, -1, &statement, NULL) != SQLITE_OK)
        return (hd_rows){.failed = true};
    sqlite3_bind_int64(statement, 1, key);
    sqlite3_bind_int64(statement, 2, second_key);
    return (hd_rows){.statement = statement};
}

void hd_rows_clear(hd_rows *rows)
{
    sqlite3_finalize(rows->statement);
}

sqlite3_stmt *hd_rows_next(hd_rows *rows)
{
    int result = rows->failed ? SQLITE_ERROR : sqlite3_step(rows->statement);
    rows->failed = result != SQLITE_ROW && result != SQLITE_DONE;
    return result == SQLITE_ROW ? rows->statement : NULL;
}

bool hd_each_row(sqlite3 *database, const char *query, hd_row_visitor *visit, void *context)
{
    g_auto(hd_rows) rows = hd_rows_query(database, query, 0, 0);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));)
        rows.failed = !visit(row, context);
    return !rows.failed;
}

sqlite3_stmt *hd_find_row(sqlite3 *database, const char *query, uint32_t key, uint32_t second_key)
{
    g_auto(hd_rows) rows = hd_rows_query(database, query, key, second_key);
    return hd_rows_next(&rows) ? g_steal_pointer(&rows.statement) : NULL;
}

char **hd_find_texts(sqlite3 *database, const char *query, uint32_t key)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    g_auto(hd_rows) rows = hd_rows_query(database, query, key, 0);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));)
        g_strv_builder_add(texts, hd_column_text(row, 0));
    return rows.failed ? NULL : g_strv_builder_end(texts);
}

const char *hd_column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

uint64_t hd_column_count(sqlite3_stmt *row, int column)
{
    sqlite3_int64 value = sqlite3_column_int64(row, column);
    return value < 0 ? 0 : (uint64_t)value;
}

hd_unpacker hd_column_numbers(sqlite3_stmt *row, int column)
{
    const void *blob = sqlite3_column_blob(row, column);
    return hd_unpack_start(blob, (size_t)sqlite3_column_bytes(row, column));
}
