#include "host/store/page_checksums.h"

#include "core/base/hash.h"

#include <glib.h>
#include <string.h>

/* Each table takes a page even if it is empty, as many are in a small job. */
#define PAGE_BYTES 2048
#define RESERVED_BYTES_OFFSET 20 /* in SQLite's file header */

typedef struct {
    uint64_t file_id; /* tells a page of another recording, as left by a copy that was cut off */
    uint64_t checksum;
} page_trailer;

typedef struct {
    char content[PAGE_BYTES - sizeof(page_trailer)];
    page_trailer trailer;
} page;

/* Stands in for the methods of an open file. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *plain;
    uint64_t file_id;
    bool failed;
} checked_methods;

static checked_methods *methods_of(const sqlite3_file *file)
{
    return (checked_methods *)file->pMethods;
}

static uint64_t checksum_of(const page *whole, sqlite3_int64 offset)
{
    return hd_hash_bytes(hd_hash_pair(whole->trailer.file_id, (uint64_t)offset), whole->content,
                         sizeof whole->content);
}

static int write_page(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    if (size != PAGE_BYTES)
        return SQLITE_IOERR_WRITE;
    page whole;
    memcpy(&whole, bytes, sizeof whole);
    whole.trailer.file_id = methods_of(file)->file_id;
    whole.trailer.checksum = checksum_of(&whole, offset);
    return methods_of(file)->plain->xWrite(file, &whole, size, offset);
}

/* SQLite also asks for parts of pages: the header, and pieces of large values. */
static int read_checked(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    checked_methods *checked = methods_of(file);
    for (int done = 0; done < size;) {
        int skipped = (int)((offset + done) % PAGE_BYTES);
        sqlite3_int64 start = offset + done - skipped;
        page whole;
        if (checked->plain->xRead(file, &whole, PAGE_BYTES, start) != SQLITE_OK ||
            whole.trailer.file_id != checked->file_id ||
            whole.trailer.checksum != checksum_of(&whole, start)) {
            checked->failed = true;
            return SQLITE_IOERR_DATA;
        }
        int taken = MIN(size - done, PAGE_BYTES - skipped);
        memcpy((char *)bytes + done, (char *)&whole + skipped, (size_t)taken);
        done += taken;
    }
    return SQLITE_OK;
}

static int close_checked(sqlite3_file *file)
{
    g_autofree checked_methods *checked = methods_of(file);
    file->pMethods = checked->plain;
    return checked->plain->xClose(file);
}

/* NULL for a database in memory. */
static sqlite3_file *file_of(sqlite3 *database)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file && file->pMethods ? file : NULL;
}

static sqlite3_io_methods *interpose(sqlite3_file *file, uint64_t file_id)
{
    checked_methods *checked = g_new(checked_methods, 1);
    *checked = (checked_methods){*file->pMethods, file->pMethods, file_id, false};
    checked->methods.iVersion = 1; /* Later versions can map pages instead of reading them. */
    checked->methods.xClose = close_checked;
    file->pMethods = &checked->methods;
    return &checked->methods;
}

int hd_page_checksums_write(sqlite3 *database)
{
    sqlite3_file *file = file_of(database);
    if (!file)
        return SQLITE_CANTOPEN;
    interpose(file, (uint64_t)g_random_int() << 32 | g_random_int())->xWrite = write_page;
    int reserved = sizeof(page_trailer);
    int result =
        sqlite3_exec(database, "PRAGMA page_size = " G_STRINGIFY(PAGE_BYTES), NULL, NULL, NULL);
    return result == SQLITE_OK
               ? sqlite3_file_control(database, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved)
               : result;
}

bool hd_page_checksums_verify(sqlite3 *database)
{
    sqlite3_file *file = file_of(database);
    page first;
    if (!file || file->pMethods->xRead(file, &first, PAGE_BYTES, 0) != SQLITE_OK ||
        first.trailer.checksum != checksum_of(&first, 0))
        return false;
    interpose(file, first.trailer.file_id)->xRead = read_checked;
    return true;
}

bool hd_page_checksums_were_written(sqlite3 *database)
{
    sqlite3_file *file = file_of(database);
    uint8_t reserved = 0;
    return file && file->pMethods->xRead(file, &reserved, 1, RESERVED_BYTES_OFFSET) == SQLITE_OK &&
           reserved == sizeof(page_trailer);
}

bool hd_page_checksums_failed(sqlite3 *database)
{
    const sqlite3_file *file = file_of(database);
    return file && file->pMethods->xRead == read_checked && methods_of(file)->failed;
}
