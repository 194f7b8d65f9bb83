#include "host/io/stored_io.h"

#include "host/store/steps.h"

#include <limits.h>
#include <stdlib.h>

#define ROWS_KEPT 512

/* Most rows have the name of the one before, or one that starts like it. */
static void pack_row(GByteArray *numbers, const hd_io_row *row, const char *last_name)
{
    const char *name = row->file.name;
    size_t shared = 0;
    while (name[shared] && name[shared] == last_name[shared])
        shared++;
    hd_pack_number(numbers, shared);
    for (name += shared; *name; name++)
        hd_pack_number(numbers, (guchar)*name);
    const hd_io_counts *counts = &row->counts;
    const uint64_t fields[] = {0,
                               row->file.kind,
                               row->file.flags,
                               row->file.file_system,
                               row->path,
                               row->operation,
                               row->thread,
                               counts->calls,
                               counts->failed,
                               counts->bytes,
                               counts->time_ns};
    hd_pack_numbers(numbers, fields, G_N_ELEMENTS(fields));
    hd_pack_numbers(numbers, counts->sizes, HD_IO_SIZE_BINS);
}

static int by_falling_value(gconstpointer a, gconstpointer b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first < second) - (first > second);
}

/* The time that a row must pass to be kept, if there are too many. */
static uint64_t least_kept_ns(const hd_io_row *rows, guint count)
{
    g_autofree uint64_t *times = g_new(uint64_t, count);
    for (guint i = 0; i < count; i++)
        times[i] = rows[i].counts.time_ns;
    qsort(times, count, sizeof *times, by_falling_value);
    return times[ROWS_KEPT] + 1;
}

GByteArray *hd_io_pack_rows(const hd_io_row *rows, guint count)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    uint64_t least_ns = count > ROWS_KEPT ? least_kept_ns(rows, count) : 0;
    hd_io_counts rest[HD_IO_OPERATIONS] = {{0}};
    const char *last_name = "";
    for (const hd_io_row *row = rows; row < rows + count; row++) {
        if (row->counts.time_ns < least_ns && row->file.kind <= HD_IO_FOLDER) {
            hd_io_counts_add(&rest[row->operation], &row->counts);
            continue;
        }
        pack_row(numbers, row, last_name);
        last_name = row->file.name;
    }
    for (hd_io_operation operation = 0; operation < HD_IO_OPERATIONS; operation++) {
        hd_io_row row = {.file = {.name = "/*", .kind = HD_IO_FOLDER},
                         .operation = operation,
                         .counts = rest[operation]};
        if (row.counts.calls)
            pack_row(numbers, &row, "");
    }
    return hd_pack_finish(numbers);
}

void hd_io_write_process(hd_writer *writer, uint32_t step, uint32_t process, int32_t rank,
                         hd_buffer packed)
{
    HD_WRITE_ROW(writer, "io_processes", HD_INT(step), HD_INT(process), HD_INT(rank),
                 HD_BLOB(packed.next, hd_buffer_size(&packed)));
}

static void write_file(hd_writer *writer, uint32_t step, const hd_io_profile *profile, guint id)
{
    const hd_io_file *file = hd_io_file_at(profile, id);
    const hd_io_sums *sums = &file->sums;
    const uint64_t *calls = sums->calls;
    /* The family's name keeps the numbers that its members share. */
    const char *name = file->is.kind == HD_IO_FAMILY
                           ? hd_io_family_at(profile, file->family)->is.name
                           : file->is.name;
    g_autofree char *ranks = hd_rank_set_format(file->ranks);
    HD_WRITE_ROW(writer, "io_files", HD_INT(step), HD_INT(id), HD_TEXT(name), HD_INT(file->is.kind),
                 HD_INT(file->is.flags), HD_INT(file->is.file_system), HD_INT(file->family),
                 HD_TEXT(ranks), HD_INT(calls[HD_IO_OPEN]), HD_INT(calls[HD_IO_READ]),
                 HD_INT(calls[HD_IO_WRITE]), HD_INT(calls[HD_IO_SYNC]), HD_INT(calls[HD_IO_SEEK]),
                 HD_INT(calls[HD_IO_METADATA]), HD_INT(sums->failed), HD_INT(sums->bytes_read),
                 HD_INT(sums->bytes_written), HD_INT(sums->time_ns));
}

static void write_site(hd_writer *writer, uint32_t step, const hd_io_site *site, guint id)
{
    const hd_io_counts *counts = &site->counts;
    const uint64_t *sizes = counts->sizes;
    g_autofree char *ranks = hd_rank_set_format(site->ranks);
    HD_WRITE_ROW(writer, "io_sites", HD_INT(step), HD_INT(id), HD_INT(site->family),
                 HD_INT(site->path), HD_INT(site->operation), HD_TEXT(ranks), HD_INT(site->threads),
                 HD_INT(site->longest_ns), HD_INT(counts->calls), HD_INT(counts->failed),
                 HD_INT(counts->bytes), HD_INT(counts->time_ns), HD_INT(sizes[0]), HD_INT(sizes[1]),
                 HD_INT(sizes[2]), HD_INT(sizes[3]), HD_INT(sizes[4]), HD_INT(sizes[5]),
                 HD_INT(sizes[6]), HD_INT(sizes[7]));
}

void hd_io_write_profile(hd_writer *writer, uint32_t step, const hd_io_profile *profile)
{
    HD_WRITE_ROW(writer, "io_steps", HD_INT(step), HD_INT(profile->busiest_other_ns));
    for (guint i = 0; i < profile->families->len; i++) {
        const hd_io_family *family = hd_io_family_at(profile, i);
        HD_WRITE_ROW(writer, "io_families", HD_INT(step), HD_INT(i), HD_TEXT(family->is.name),
                     HD_INT(family->is.kind), HD_INT(family->is.flags),
                     HD_INT(family->is.file_system),
                     HD_TEXT(hd_file_system_name(family->is.file_system)), HD_INT(family->members),
                     HD_INT(family->has_more_members));
    }
    for (guint i = 0; i < profile->files->len; i++)
        write_file(writer, step, profile, i);
    for (guint i = 0; i < profile->sites->len; i++)
        write_site(writer, step, hd_io_site_at(profile, i), i);
}

typedef struct {
    hd_recording *recording;
    hd_io_profile *profile;
    const hd_rank_set *ranks;
} reading;

/* Each reader of a row returns whether it made sense. The first two columns are the step and an id.
 */
typedef bool row_reader(sqlite3_stmt *row, const reading *into);

static bool read_identity(sqlite3_stmt *row, hd_io_profile *profile, hd_io_identity *is)
{
    uint64_t kind = hd_column_count(row, 3);
    *is = (hd_io_identity){g_string_chunk_insert(profile->names, hd_column_text(row, 2)),
                           (hd_io_file_kind)(kind % HD_IO_FILE_KINDS),
                           (uint32_t)hd_column_count(row, 4), (uint32_t)hd_column_count(row, 5)};
    return kind < HD_IO_FILE_KINDS;
}

static bool read_step(sqlite3_stmt *row, const reading *into)
{
    into->profile->is_measured = true;
    into->profile->busiest_other_ns = hd_column_count(row, 1);
    return true;
}

static bool read_family(sqlite3_stmt *row, const reading *into)
{
    hd_io_family family = {.members = hd_column_count(row, 7),
                           .has_more_members = hd_column_count(row, 8)};
    return read_identity(row, into->profile, &family.is) &&
           g_array_append_val(into->profile->families, family)->len == hd_column_count(row, 1) + 1;
}

static bool read_file(sqlite3_stmt *row, const reading *into)
{
    hd_io_file file = {.family = (guint)hd_column_count(row, 6)};
    if (!read_identity(row, into->profile, &file.is) ||
        file.family >= into->profile->families->len ||
        !(file.ranks = hd_rank_set_parse("ranks", hd_column_text(row, 7), NULL)))
        return false;
    int column = 8;
    for (hd_io_operation operation = 0; operation < HD_IO_PRINT; operation++)
        file.sums.calls[operation] = hd_column_count(row, column++);
    file.sums.failed = hd_column_count(row, column++);
    file.sums.bytes_read = hd_column_count(row, column++);
    file.sums.bytes_written = hd_column_count(row, column++);
    file.sums.time_ns = hd_column_count(row, column);
    g_array_append_val(into->profile->files, file);
    return true;
}

static bool read_site(sqlite3_stmt *row, const reading *into)
{
    if (hd_column_count(row, 2) >= into->profile->families->len ||
        hd_column_count(row, 3) >= into->recording->job->paths->paths->len ||
        hd_column_count(row, 4) >= HD_IO_OPERATIONS)
        return false;
    hd_io_site site = {.family = (guint)hd_column_count(row, 2),
                       .path = (hd_id)hd_column_count(row, 3),
                       .operation = (hd_io_operation)hd_column_count(row, 4),
                       .ranks = hd_rank_set_parse("ranks", hd_column_text(row, 5), NULL),
                       .threads = hd_column_count(row, 6),
                       .longest_ns = hd_column_count(row, 7),
                       .counts = {.calls = hd_column_count(row, 8),
                                  .failed = hd_column_count(row, 9),
                                  .bytes = hd_column_count(row, 10),
                                  .time_ns = hd_column_count(row, 11)}};
    for (int bin = 0; bin < HD_IO_SIZE_BINS; bin++)
        site.counts.sizes[bin] = hd_column_count(row, 12 + bin);
    if (site.ranks)
        g_array_append_val(into->profile->sites, site);
    return site.ranks != NULL;
}

static hd_io_row unpack_row(hd_unpacker *numbers, const hd_paths *paths, GString *name)
{
    g_string_truncate(name, hd_unpack_below(numbers, name->len + 1));
    for (uint64_t byte; name->len < PATH_MAX && (byte = hd_unpack_below(numbers, 256));)
        g_string_append_c(name, (char)byte);
    hd_io_row row = {.file.name = name->str};
    row.file.kind = (hd_io_file_kind)hd_unpack_below(numbers, HD_IO_FILE_KINDS);
    row.file.flags = (uint32_t)hd_unpack_number(numbers);
    row.file.file_system = (uint32_t)hd_unpack_number(numbers);
    row.path = (hd_id)hd_unpack_below(numbers, paths->paths->len);
    row.operation = (hd_io_operation)hd_unpack_below(numbers, HD_IO_OPERATIONS);
    row.thread = (uint32_t)hd_unpack_number(numbers);
    hd_io_counts *counts = &row.counts;
    uint64_t *fields[] = {&counts->calls, &counts->failed, &counts->bytes, &counts->time_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        *fields[i] = hd_unpack_number(numbers);
    for (int bin = 0; bin < HD_IO_SIZE_BINS; bin++)
        counts->sizes[bin] = hd_unpack_number(numbers);
    return row;
}

static bool read_process(sqlite3_stmt *row, const reading *into)
{
    int32_t rank = sqlite3_column_int(row, 2);
    if (!hd_rank_set_contains(into->ranks, rank))
        return true;
    g_auto(hd_unpacker) numbers = hd_column_numbers(row, 3);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(hd_io_row));
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    g_autoptr(GString) name = g_string_new(NULL);
    while (!numbers.failed && numbers.position < numbers.size) {
        hd_io_row each = unpack_row(&numbers, into->recording->job->paths, name);
        each.file.name = g_string_chunk_insert_const(names, name->str);
        g_array_append_val(rows, each);
    }
    hd_io_profile_add(into->profile, rank, (const hd_io_row *)rows->data, rows->len);
    return !numbers.failed;
}

static bool read_table(const reading *into, const char *table, row_reader *read_row)
{
    g_autofree char *query = g_strconcat("SELECT * FROM ", table, " WHERE" HD_IN_STEPS, NULL);
    g_auto(hd_rows) rows = hd_rows_of_steps(into->recording, query);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));)
        rows.failed = !read_row(row, into);
    return !rows.failed;
}

hd_io_profile *hd_io_read_profile(hd_recording *step, const hd_rank_set *ranks, hd_io_detail detail,
                                  GError **error)
{
    g_autoptr(hd_io_profile) profile = hd_io_profile_new();
    reading into = {step, profile, ranks};
    bool ok =
        read_table(&into, "io_steps", read_step) &&
        (ranks ? read_table(&into, "io_processes", read_process)
               : read_table(&into, "io_families", read_family) &&
                     read_table(&into, "io_sites", read_site) &&
                     (detail == HD_IO_WITHOUT_FILES || read_table(&into, "io_files", read_file)));
    if (!ok)
        hd_database_damaged(step->path, error);
    return ok ? g_steal_pointer(&profile) : NULL;
}
