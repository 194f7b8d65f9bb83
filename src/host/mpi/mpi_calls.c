#include "host/mpi/mpi_calls.h"

#include "core/format/mpi_identity.h"
#include "core/format/mpi_table.h"
#include "host/store/packing.h"
#include "host/store/steps.h"

void hd_mpi_names_clear(hd_mpi_names *names)
{
    g_free(names->implementation);
    g_free(names->version);
    g_free(names->abi);
    *names = (hd_mpi_names){0};
}

hd_mpi_names hd_mpi_names_of(const heddle_mpi_identity *mpi)
{
    const int *version = mpi->version;
    return (hd_mpi_names){
        .implementation = *mpi->name ? g_strndup(mpi->name, sizeof mpi->name) : g_strdup("unknown"),
        .version = g_strdup_printf("%d.%d.%d", version[0], version[1], version[2]),
        .abi = g_strdup(hd_mpi_abi_name(mpi->abi))};
}

void hd_mpi_write_start(hd_writer *writer, uint32_t step, const heddle_mpi_identity *mpi)
{
    g_auto(hd_mpi_names) names = hd_mpi_names_of(mpi);
    HD_WRITE_ROW(writer, "mpi_library", HD_TEXT(names.implementation), HD_TEXT(names.version),
                 HD_TEXT(names.abi), HD_INT(step));
}

/* Function numbers never change, as built tools rely on them too. */
static GByteArray *pack_rows(const hd_mpi_row *rows, guint count)
{
    g_autoptr(GByteArray) numbers = g_byte_array_new();
    for (const hd_mpi_row *row = rows; row < rows + count; row++) {
        const hd_mpi_tally *tally = &row->total;
        const uint64_t fields[] = {tally->function, tally->site,    tally->calls,
                                   tally->bytes,    tally->time_ns, tally->sampled_calls};
        hd_pack_numbers(numbers, fields, G_N_ELEMENTS(fields));
        hd_pack_numbers(numbers, tally->sizes, HD_MPI_SIZE_BINS);
    }
    return hd_pack_finish(numbers);
}

GByteArray *hd_mpi_pack_rank(const hd_mpi_profile *profile)
{
    return pack_rows(hd_mpi_profile_row(profile, 0), profile->rows->len);
}

void hd_mpi_write_rank(hd_writer *writer, uint32_t step, int32_t rank, const void *packed,
                       size_t size)
{
    HD_WRITE_ROW(writer, "mpi_ranks", HD_INT(rank), HD_BLOB(packed, size), HD_INT(step));
}

void hd_mpi_write_totals(hd_writer *writer, uint32_t step, const hd_mpi_profile *profile)
{
    for (guint i = 0; i < profile->rows->len; i++) {
        const hd_mpi_row *row = hd_mpi_profile_row(profile, i);
        const hd_mpi_tally *total = &row->total;
        g_autofree char *ranks = hd_rank_set_format(row->ranks);
        g_autoptr(GByteArray) blob = pack_rows(row, 1);
        HD_WRITE_ROW(writer, "mpi_calls", HD_TEXT(hd_mpi_descriptions[total->function].name),
                     HD_INT(total->site), HD_TEXT(ranks), HD_INT(total->calls),
                     HD_INT(total->bytes), HD_INT(total->time_ns), HD_BLOB(blob->data, blob->len),
                     HD_INT(step));
    }
}

bool hd_mpi_read_names(hd_recording *recording, hd_mpi_names *names)
{
    char **fields[] = {&names->implementation, &names->version, &names->abi};
    g_auto(hd_rows) rows = hd_rows_of_steps(
        recording,
        "SELECT DISTINCT implementation, version, abi FROM mpi_library WHERE" HD_IN_STEPS);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        for (int i = 0; i < (int)G_N_ELEMENTS(fields); i++) {
            g_autofree char *before = *fields[i];
            *fields[i] = before ? g_strconcat(before, "/", hd_column_text(row, i), NULL)
                                : g_strdup(hd_column_text(row, i));
        }
    }
    return !rows.failed && names->implementation;
}

#define TALLIES_BY_RANK "SELECT rank, tallies FROM mpi_ranks WHERE" HD_IN_STEPS

/* The row has a list of ranks, or one rank, and then the tallies. */
static bool add_row(sqlite3_stmt *row, const hd_job *job, hd_mpi_profile *profile)
{
    g_autoptr(hd_rank_set) ranks = hd_rank_set_parse("ranks", hd_column_text(row, 0), NULL);
    if (!ranks)
        return false;
    g_auto(hd_unpacker) numbers = hd_column_numbers(row, 1);
    while (!numbers.failed && numbers.position < numbers.size) {
        hd_mpi_tally tally;
        tally.function = hd_unpack_below(&numbers, HEDDLE_MPI_FUNCTIONS);
        tally.site = hd_unpack_below(&numbers, job->paths->sites->len);
        uint64_t *fields[] = {&tally.calls, &tally.bytes, &tally.time_ns, &tally.sampled_calls};
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            *fields[i] = hd_unpack_number(&numbers);
        for (int bin = 0; bin < HD_MPI_SIZE_BINS; bin++)
            tally.sizes[bin] = hd_unpack_number(&numbers);
        hd_rank_set_add_all(hd_mpi_profile_add(profile, &tally)->ranks, ranks);
    }
    return !numbers.failed;
}

hd_mpi_profile *hd_mpi_read_profile(hd_recording *recording, const hd_rank_set *ranks,
                                    GError **error)
{
    g_autoptr(hd_mpi_profile) profile = hd_mpi_profile_new();
    g_auto(hd_rows) rows =
        hd_rows_of_steps(recording, ranks ? TALLIES_BY_RANK
                                          : "SELECT ranks, tally FROM mpi_calls WHERE" HD_IN_STEPS);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        if (!ranks || hd_rank_set_contains(ranks, sqlite3_column_int(row, 0)))
            rows.failed = !add_row(row, recording->job, profile);
    }
    if (rows.failed) {
        hd_database_damaged(recording->path, error);
        return NULL;
    }
    hd_mpi_profile_sort(profile);
    return g_steal_pointer(&profile);
}

GPtrArray *hd_mpi_read_profiles(hd_recording *recording, const GPtrArray *sets, GError **error)
{
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)hd_mpi_profile_free);
    for (guint i = 0; i < sets->len; i++)
        g_ptr_array_add(profiles, hd_mpi_profile_new());
    g_auto(hd_rows) rows = hd_rows_of_steps(recording, TALLIES_BY_RANK);
    for (sqlite3_stmt *row; (row = hd_rows_next(&rows));) {
        int32_t rank = sqlite3_column_int(row, 0);
        for (guint i = 0; i < sets->len && !rows.failed; i++) {
            if (hd_rank_set_contains(sets->pdata[i], rank))
                rows.failed = !add_row(row, recording->job, profiles->pdata[i]);
        }
    }
    if (rows.failed) {
        hd_database_damaged(recording->path, error);
        return NULL;
    }
    for (guint i = 0; i < sets->len; i++)
        hd_mpi_profile_sort(profiles->pdata[i]);
    return g_steal_pointer(&profiles);
}
