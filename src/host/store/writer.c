#include "host/store/writer.h"

#include "host/store/database.h"
#include "host/store/page_checksums.h"
#include "host/store/schema.h"
#include "host/store/table_checksums.h"
#include "host/util/absolute_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct hd_writer {
    bool skips_sync;
    char *path;
    char *temporary;
    int file; /* open if there is a temporary file */
    sqlite3 *database;
    GHashTable *inserts; /* table name to sqlite3_stmt */
    char *failure;
};

static void fail(hd_writer *writer, const char *cause)
{
    if (!writer->failure)
        writer->failure = g_strdup(cause);
}

static void check(hd_writer *writer, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE)
        return;
    int cause = result == SQLITE_FULL ? ENOSPC : sqlite3_system_errno(writer->database);
    fail(writer, cause ? g_strerror(cause) : sqlite3_errmsg(writer->database));
}

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

static hd_writer *start(const char *path, const char *draft, bool is_stub)
{
    hd_writer *writer = g_new0(hd_writer, 1);
    writer->path = g_strdup(path);
    writer->inserts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, finalize);
    g_autofree char *absolute = hd_absolute_path(draft);
    g_autofree char *temporary = g_strconcat(absolute, ".XXXXXX", NULL);
    writer->file = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, 0666);
    if (writer->file < 0) {
        fail(writer, g_strerror(errno));
        return writer;
    }
    writer->temporary = g_steal_pointer(&temporary);
    check(writer, sqlite3_open_v2(writer->temporary, &writer->database, SQLITE_OPEN_READWRITE,
                                  HD_DATABASE_VFS));
    if (!writer->failure)
        check(writer, hd_page_checksums_write(writer->database));
    g_autofree char *settings =
        g_strdup_printf("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
                        "PRAGMA application_id = %d; PRAGMA user_version = %d;",
                        HD_APPLICATION_ID, HD_FORMAT_VERSION);
    hd_writer_execute(writer, settings);
    if (!writer->failure)
        check(writer, hd_schema_create(writer->database, is_stub));
    return writer;
}

hd_writer *hd_writer_new(const char *path)
{
    return start(path, path, false);
}

hd_writer *hd_writer_new_stub(const char *path, const char *draft)
{
    return start(path, draft, true);
}

void hd_writer_skip_sync(hd_writer *writer)
{
    writer->skips_sync = true;
}

static void close_database(hd_writer *writer)
{
    g_hash_table_remove_all(writer->inserts);
    g_clear_pointer(&writer->database, sqlite3_close);
}

void hd_writer_free(hd_writer *writer)
{
    close_database(writer);
    if (writer->temporary) {
        close(writer->file);
        unlink(writer->temporary);
    }
    g_hash_table_unref(writer->inserts);
    g_free(writer->path);
    g_free(writer->temporary);
    g_free(writer->failure);
    g_free(writer);
}

void hd_writer_execute(hd_writer *writer, const char *statements)
{
    if (!writer->failure)
        check(writer, sqlite3_exec(writer->database, statements, NULL, NULL, NULL));
}

static sqlite3_stmt *insert_statement(hd_writer *writer, const char *table, size_t count)
{
    sqlite3_stmt *statement = g_hash_table_lookup(writer->inserts, table);
    if (statement)
        return statement;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "INSERT INTO %s VALUES(?", table);
    for (size_t i = 1; i < count; i++)
        g_string_append(text, ",?");
    g_string_append_c(text, ')');
    check(writer, sqlite3_prepare_v2(writer->database, text->str, -1, &statement, NULL));
    g_hash_table_insert(writer->inserts, (gpointer)table, statement);
    return statement;
}

static int bind(sqlite3_stmt *statement, int position, const hd_cell *cell)
{
    switch (cell->type) {
    case HD_CELL_INT:
        return sqlite3_bind_int64(statement, position, cell->integer);
    case HD_CELL_REAL:
        return sqlite3_bind_double(statement, position, cell->real);
    case HD_CELL_TEXT:
        return sqlite3_bind_text(statement, position, cell->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, position, cell->bytes, (uint64_t)cell->integer,
                                   SQLITE_STATIC);
    }
}

void hd_writer_row(hd_writer *writer, const char *table, const hd_cell *cells, size_t count)
{
    sqlite3_stmt *statement = writer->failure ? NULL : insert_statement(writer, table, count);
    if (!statement)
        return;
    for (size_t i = 0; i < count; i++)
        check(writer, bind(statement, (int)i + 1, &cells[i]));
    check(writer, sqlite3_step(statement));
    sqlite3_reset(statement);
}

/* A file system that has no permissions refuses this, which must not cost the recording. */
void hd_writer_restrict(hd_writer *writer, hd_audience audience)
{
    if (!writer->failure && !hd_audience_impose(audience, writer->file) && errno != EPERM &&
        errno != ENOTSUP && errno != ENOSYS)
        fail(writer, g_strerror(errno));
}

/* link() is the one way to create without replacing that NFS and Lustre both have. */
static bool put_in_place(hd_writer *writer, bool replace)
{
    if (!replace && link(writer->temporary, writer->path) == 0)
        return true;
    if (!replace && errno == EEXIST)
        return false;
    return rename(writer->temporary, writer->path) == 0;
}

bool hd_writer_finish(hd_writer *writer, bool replace, GError **error)
{
    if (!writer->failure)
        check(writer, hd_table_checksums_write(writer->database));
    hd_writer_execute(writer, "COMMIT");
    close_database(writer);
    if (!writer->failure && !writer->skips_sync && fsync(writer->file) != 0 && errno != EINVAL &&
        errno != ENOTSUP)
        fail(writer, g_strerror(errno));
    if (!writer->failure && put_in_place(writer, replace))
        return true;
    return hd_fail(error, "cannot write the recording %s: %s.", writer->path,
                   writer->failure ? writer->failure : g_strerror(errno));
}
