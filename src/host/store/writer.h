/* Writes a recording to a temporary file, and puts it in place only when it is whole.
 * The first failure is kept and later writes do nothing, so only hd_writer_finish needs checking.
 */
#pragma once

#include "host/model/job.h"
#include "host/store/run.h"
#include "host/util/audience.h"

typedef struct hd_writer hd_writer;

hd_writer *hd_writer_new(const char *path);
/* For the stub of a run that has yet to be merged, which takes only hd_writer_add_run. The
 * temporary file is named after `draft`, which must be on the same file system. */
hd_writer *hd_writer_new_stub(const char *path, const char *draft);
/* For a file that is read once and removed, so that finishing it need not wait for the disk. */
void hd_writer_skip_sync(hd_writer *writer);
/* Removes the temporary file of a recording that was not finished. */
void hd_writer_free(hd_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_writer, hd_writer_free)

typedef struct {
    enum {
        HD_CELL_INT,
        HD_CELL_REAL,
        HD_CELL_TEXT,
        HD_CELL_BLOB
    } type;
    int64_t integer; /* the size of a blob */
    double real;
    const void *bytes; /* a NULL text is SQL's NULL */
} hd_cell;

#define HD_INT(value) ((hd_cell){.type = HD_CELL_INT, .integer = (int64_t)(value)})
#define HD_REAL(value) ((hd_cell){.type = HD_CELL_REAL, .real = (value)})
#define HD_TEXT(value) ((hd_cell){.type = HD_CELL_TEXT, .bytes = (value)})
#define HD_BLOB(data, size) \
    ((hd_cell){.type = HD_CELL_BLOB, .bytes = (data), .integer = (int64_t)(size)})

/* HD_WRITE_ROW(writer, "files", HD_INT(id), HD_TEXT(path)); the table's name is a literal. */
#define HD_WRITE_ROW(writer, table, ...) \
    hd_writer_row(writer, table, (hd_cell[]){__VA_ARGS__}, G_N_ELEMENTS(((hd_cell[]){__VA_ARGS__})))
void hd_writer_row(hd_writer *writer, const char *table, const hd_cell *cells, size_t count);

/* For an index or a pragma. Tables and views belong in schema.c. */
void hd_writer_execute(hd_writer *writer, const char *statements);

/* What hd_recording_threads will give, from hd_threads_pack. No bytes add nothing. */
void hd_writer_add_profile(hd_writer *writer, uint32_t process, hd_metric_kind kind,
                           hd_buffer packed);

void hd_writer_add_run(hd_writer *writer, const hd_run *run, const hd_job *job);

/* Writes the run and the job, whose command and start are the run's. */
void hd_writer_add_job(hd_writer *writer, const hd_run *run, const hd_job *job);

/* Keeps the recording from everyone else. Whoever has opened the temporary file could still read
 * it, so write a recording that may need this inside a private folder. */
void hd_writer_restrict(hd_writer *writer, hd_audience audience);

/* The file is on the disk before it gets its name. Without `replace`, fails if the path is taken.
 */
bool hd_writer_finish(hd_writer *writer, bool replace, GError **error);
