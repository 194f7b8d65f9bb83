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
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            hd_pack_number(numbers, fields[i]);
        for (int bin = 0; bin < HD_MPI_SIZE_BINS; bin++)
            hd_pack_number(numbers, tally->sizes[bin]);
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

static bool load_names(sqlite3_stmt *row, void *context)
{
    hd_mpi_names *names = context;
    char **fields[] = {&names->implementation, &names->version, &names->abi};
    for (int i = 0; i < (int)G_N_ELEMENTS(fields); i++) {
        g_autofree char *before = *fields[i];
        *fields[i] = before ? g_strconcat(before, "/", hd_column_text(row, i), NULL)
                            : g_strdup(hd_column_text(row, i));
    }
    return true;
}

bool hd_mpi_read_names(hd_recording *recording, hd_mpi_names *names)
{
    return hd_each_row_of_steps(recording,
                                "SELECT DISTINCT implementation, version, abi"
                                " FROM mpi_library WHERE" HD_IN_STEPS,
                                load_names, names) &&
           names->implementation;
}

typedef struct {
    const hd_job *job;
    const hd_rank_set *wanted;
    hd_mpi_profile *profile;
} loading;

/* The blob is the row's second column. */
static bool unpack_rows(sqlite3_stmt *row, const loading *load, const hd_rank_set *ranks)
{
    const void *blob = sqlite3_column_blob(row, 1);
    g_auto(hd_unpacker) numbers = hd_unpack_start(blob, (size_t)sqlite3_column_bytes(row, 1));
    while (!numbers.failed && numbers.position < numbers.size) {
        hd_mpi_tally tally;
        tally.function = hd_unpack_below(&numbers, HEDDLE_MPI_FUNCTIONS);
        tally.site = hd_unpack_below(&numbers, load->job->paths->sites->len);
        uint64_t *fields[] = {&tally.calls, &tally.bytes, &tally.time_ns, &tally.sampled_calls};
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            *fields[i] = hd_unpack_number(&numbers);
        for (int bin = 0; bin < HD_MPI_SIZE_BINS; bin++)
            tally.sizes[bin] = hd_unpack_number(&numbers);
        hd_rank_set_add_all(hd_mpi_profile_add(load->profile, &tally)->ranks, ranks);
    }
    return !numbers.failed;
}

static bool load_total(sqlite3_stmt *row, void *load)
{
    g_autoptr(hd_rank_set) ranks = hd_rank_set_parse("ranks", hd_column_text(row, 0), NULL);
    return ranks && unpack_rows(row, load, ranks);
}

static bool load_rank(sqlite3_stmt *row, void *context)
{
    const loading *load = context;
    int32_t rank = sqlite3_column_int(row, 0);
    if (!hd_rank_set_contains(load->wanted, rank))
        return true;
    g_autoptr(hd_rank_set) ranks = hd_rank_set_new();
    hd_rank_set_add(ranks, rank);
    return unpack_rows(row, load, ranks);
}

hd_mpi_profile *hd_mpi_read_profile(hd_recording *recording, const hd_rank_set *ranks,
                                    GError **error)
{
    g_autoptr(hd_mpi_profile) profile = hd_mpi_profile_new();
    loading load = {recording->job, ranks, profile};
    if (!(ranks ? hd_each_row_of_steps(recording,
                                       "SELECT rank, tallies FROM mpi_ranks WHERE" HD_IN_STEPS,
                                       load_rank, &load)
                : hd_each_row_of_steps(recording,
                                       "SELECT ranks, tally FROM mpi_calls WHERE" HD_IN_STEPS,
                                       load_total, &load))) {
        hd_database_damaged(recording->path, error);
        return NULL;
    }
    hd_mpi_profile_sort(profile);
    return g_steal_pointer(&profile);
}
