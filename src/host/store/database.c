#include "host/store/database.h"

#include "host/store/page_checksums.h"
#include "host/store/schema.h"
#include "host/store/table_checksums.h"
#include "host/util/absolute_path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* The start of every SQLite file; numbers are big-endian. */
typedef struct {
    char magic[16];
    uint16_t page_size;
    char unread[10];
    uint32_t pages;
    char also_unread[28];
    uint32_t user_version;
    uint32_t vacuum_mode;
    uint32_t application_id;
} file_header;

/* SQLite's own errors do not tell these cases apart. */
static bool check_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return hd_fail(error,
                       "%s is not a recording: it is no plain file.\n"
                       "Give the file that `heddle run` wrote, usually NAME.heddle.",
                       path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return hd_fail(error,
                       "cannot open %s: %s.\n"
                       "Give a recording that you can read; `heddle run COMMAND` makes one.",
                       path, g_strerror(errno));
    file_header header = {0};
    size_t size = fread(&header, 1, sizeof header, file);
    fclose(file);

    if (size == 0)
        return hd_fail(error, "%s is empty.\nCopy it again, or record anew with `heddle run`.",
                       path);
    bool whole_header = size == sizeof header;
    if (memcmp(header.magic, "SQLite format 3", MIN(size, sizeof header.magic)) != 0 ||
        (whole_header && GUINT32_FROM_BE(header.application_id) != HD_APPLICATION_ID))
        return hd_fail(error,
                       "%s is not a heddle recording.\n"
                       "Give the file that `heddle run` wrote, usually NAME.heddle.",
                       path);
    uint32_t version = GUINT32_FROM_BE(header.user_version);
    if (version > HD_FORMAT_VERSION)
        return hd_fail(error,
                       "%s was made by a newer heddle: it has format %u, and this one reads "
                       "up to %d.\nUpgrade heddle to open it.",
                       path, version, HD_FORMAT_VERSION);
    if (whole_header && version == 0)
        return hd_database_damaged(path, error);
    uint64_t expected = (uint64_t)GUINT16_FROM_BE(header.page_size) * GUINT32_FROM_BE(header.pages);
    if (!whole_header || (uint64_t)status.st_size < expected)
        return hd_fail(error,
                       "%s is cut short: it ends after %lld bytes.\n"
                       "Copy it again, or record anew with `heddle run`.",
                       path, (long long)status.st_size);
    return true;
}

static sqlite3 *open_guarded(const char *path)
{
    /* An absolute path cannot be taken for a URI. */
    g_autofree char *absolute = hd_absolute_path(path);
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(absolute, &database, SQLITE_OPEN_READONLY, HD_DATABASE_VFS) != SQLITE_OK)
        return NULL;
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_drop_modules(database, NULL);
    return g_steal_pointer(&database);
}

static bool start_verifying(sqlite3 *database, const char *path)
{
    if (hd_page_checksums_verify(database))
        return true;
    if (!hd_database_has_table(database, HD_TABLE_CHECKSUMS))
        return !hd_page_checksums_were_written(database); /* Format 1 had neither kind. */
    sqlite3 *checker = open_guarded(path);
    return checker && hd_table_checksums_verify(database, checker);
}

sqlite3 *hd_database_open(const char *path, GError **error)
{
    if (!check_file(path, error))
        return NULL;
    g_autoptr(sqlite3) database = open_guarded(path);
    if (database && start_verifying(database, path))
        return g_steal_pointer(&database);
    hd_database_damaged(path, error);
    return NULL;
}

bool hd_database_was_intact(sqlite3 *database)
{
    return !hd_page_checksums_failed(database) && !hd_table_checksums_failed(database);
}

bool hd_database_damaged(const char *path, GError **error)
{
    return hd_fail(error,
                   "%s is damaged: its tables do not hold what heddle wrote.\n"
                   "Copy it again, or record anew with `heddle run`.",
                   path);
}
