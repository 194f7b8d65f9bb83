#include "host/store/rows.h"

bool hd_database_has_table(sqlite3 *database, const char *table)
{
    return sqlite3_table_column_metadata(database, "main", table, NULL, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

bool hd_each_row_between(sqlite3 *database, const char *query, uint32_t first, uint32_t last,
                         hd_row_visitor *visit, void *context)
{
    g_autoptr(sqlite3_stmt) row = NULL;
    if (sqlite3_prepare_v2(database, query, -1, &row, NULL) != SQLITE_OK)
        return false;
    sqlite3_bind_int64(row, 1, first);
    sqlite3_bind_int64(row, 2, last);
    int result;
    while ((result = sqlite3_step(row)) == SQLITE_ROW) {
        if (!visit(row, context))
            return false;
    }
    return result == SQLITE_DONE;
}

bool hd_each_row(sqlite3 *database, const char *query, hd_row_visitor *visit, void *context)
{
    return hd_each_row_between(database, query, 0, 0, visit, context);
}

sqlite3_stmt *hd_find_row(sqlite3 *database, const char *query, uint32_t key, uint32_t second_key)
{
    g_autoptr(sqlite3_stmt) row = NULL;
    if (sqlite3_prepare_v2(database, query, -1, &row, NULL) != SQLITE_OK)
        return NULL;
    sqlite3_bind_int64(row, 1, key);
    sqlite3_bind_int64(row, 2, second_key);
    return sqlite3_step(row) == SQLITE_ROW ? g_steal_pointer(&row) : NULL;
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
