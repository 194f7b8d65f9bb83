#include "host/store/table_checksums.h"

#include "core/base/hash.h"
#include "host/store/rows.h"

#include <string.h>

#define FAILED_FUNCTION "heddle_checksum_failed"

static uint64_t add_bytes(uint64_t sum, const void *bytes, size_t size)
{
    return hd_hash_bytes(hd_hash_pair(sum, size), bytes, size);
}

/* The order of rows does not count, since an index that was added may change it. */
static bool add_row(sqlite3_stmt *row, void *sum)
{
    uint64_t hash = 0;
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        int type = sqlite3_column_type(row, column);
        const char *name = sqlite3_column_name(row, column);
        hash = add_bytes(hash + (uint64_t)type, name, name ? strlen(name) : 0);
        if (type == SQLITE_INTEGER) {
            hash = hd_hash_pair(hash, (uint64_t)sqlite3_column_int64(row, column));
        } else if (type == SQLITE_FLOAT) {
            hash = add_bytes(hash, &(double){sqlite3_column_double(row, column)}, sizeof(double));
        } else {
            const void *bytes = sqlite3_column_blob(row, column);
            hash = add_bytes(hash, bytes, (size_t)sqlite3_column_bytes(row, column));
        }
    }
    *(uint64_t *)sum += hash;
    return true;
}

static bool query_table(sqlite3 *database, const char *format, const char *table,
                        hd_row_visitor *visit, void *context)
{
    char *query = sqlite3_mprintf(format, table);
    bool ok = query && hd_each_row(database, query, visit, context);
    sqlite3_free(query);
    return ok;
}

static bool sum_table(sqlite3 *database, const char *table, uint64_t *sum)
{
    *sum = 0;
    return query_table(database, "SELECT * FROM \"%w\"", table, add_row, sum);
}

static bool append_insert(sqlite3_stmt *row, void *statements)
{
    const char *table = hd_column_text(row, 0);
    uint64_t sum;
    if (!sum_table(sqlite3_db_handle(row), table, &sum))
        return false;
    g_string_append_printf(statements, "INSERT INTO " HD_TABLE_CHECKSUMS " VALUES('%s', %lld);",
                           table, (long long)sum);
    return true;
}

int hd_table_checksums_write(sqlite3 *database)
{
    g_autoptr(GString) statements = g_string_new(NULL);
    if (!hd_each_row(database,
                     "SELECT name FROM sqlite_master WHERE type = 'table'"
                     " AND name != '" HD_TABLE_CHECKSUMS "' ORDER BY name",
                     append_insert, statements))
        return SQLITE_IOERR;
    return sqlite3_exec(database, statements->str, NULL, NULL, NULL);
}

typedef struct {
    sqlite3 *checker;      /* since a query cannot run while another is being prepared */
    GHashTable *unchecked; /* a table's name, to its checksum */
    bool failed;
} verifier;

static void free_verifier(void *context)
{
    verifier *state = context;
    sqlite3_close(state->checker);
    g_hash_table_unref(state->unchecked);
    g_free(state);
}

static bool load_checksum(sqlite3_stmt *row, void *context)
{
    const verifier *state = context;
    uint64_t sum = (uint64_t)sqlite3_column_int64(row, 1);
    g_hash_table_insert(state->unchecked, g_strdup(hd_column_text(row, 0)),
                        g_memdup2(&sum, sizeof sum));
    return hd_database_has_table(state->checker, hd_column_text(row, 0));
}

static bool says_ok(sqlite3_stmt *row, G_GNUC_UNUSED void *context)
{
    return strcmp(hd_column_text(row, 0), "ok") == 0;
}

/* The rows can be right while a search for one of them goes astray, so SQLite checks the trees. */
static bool is_intact(sqlite3 *database, const char *table, uint64_t expected)
{
    uint64_t sum;
    return sum_table(database, table, &sum) && sum == expected &&
           query_table(database, "PRAGMA integrity_check(%Q)", table, says_ok, NULL);
}

static int authorize(void *context, int action, const char *table, G_GNUC_UNUSED const char *column,
                     G_GNUC_UNUSED const char *schema, G_GNUC_UNUSED const char *view)
{
    verifier *state = context;
    if (action != SQLITE_READ)
        return SQLITE_OK;
    g_autofree char *name = g_ascii_strdown(table, -1);
    const uint64_t *expected = g_hash_table_lookup(state->unchecked, name);
    if (expected) {
        state->failed |= !is_intact(state->checker, name, *expected);
        g_hash_table_remove(state->unchecked, name);
    }
    return state->failed ? SQLITE_DENY : SQLITE_OK;
}

static void tell_failure(sqlite3_context *call, G_GNUC_UNUSED int count,
                         G_GNUC_UNUSED sqlite3_value **arguments)
{
    sqlite3_result_int(call, ((const verifier *)sqlite3_user_data(call))->failed);
}

bool hd_table_checksums_verify(sqlite3 *database, sqlite3 *checker)
{
    verifier *state = g_new(verifier, 1);
    *state =
        (verifier){checker, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), false};
    /* A function is how SQLite before 3.44 lets a connection own data, and free it on closing. */
    return sqlite3_create_function_v2(database, FAILED_FUNCTION, 0, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                      state, tell_failure, NULL, NULL,
                                      free_verifier) == SQLITE_OK &&
           hd_each_row(checker, "SELECT name, checksum FROM " HD_TABLE_CHECKSUMS, load_checksum,
                       state) &&
           sqlite3_set_authorizer(database, authorize, state) == SQLITE_OK;
}

bool hd_table_checksums_failed(sqlite3 *database)
{
    g_autoptr(sqlite3_stmt) row = hd_find_row(database, "SELECT " FAILED_FUNCTION "()", 0, 0);
    return row && sqlite3_column_int(row, 0);
}
