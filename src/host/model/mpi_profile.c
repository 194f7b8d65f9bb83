#include "host/model/mpi_profile.h"

#include "host/model/id_map.h"

static void clear_row(void *row)
{
    g_array_unref(((hd_mpi_row *)row)->ranks);
}

hd_mpi_profile *hd_mpi_profile_new(void)
{
    hd_mpi_profile *profile = g_new(hd_mpi_profile, 1);
    profile->rows = g_array_new(FALSE, FALSE, sizeof(hd_mpi_row));
    g_array_set_clear_func(profile->rows, clear_row);
    profile->index = hd_id_map_new();
    return profile;
}

void hd_mpi_profile_free(hd_mpi_profile *profile)
{
    g_array_unref(profile->rows);
    hd_id_map_free(profile->index);
    g_free(profile);
}

static void add_tally(hd_mpi_tally *sum, const hd_mpi_tally *more)
{
    sum->calls += more->calls;
    sum->bytes += more->bytes;
    sum->time_ns += more->time_ns;
    sum->sampled_calls += more->sampled_calls;
    for (int bin = 0; bin < HD_MPI_SIZE_BINS; bin++)
        sum->sizes[bin] += more->sizes[bin];
}

hd_mpi_row *hd_mpi_profile_add(hd_mpi_profile *profile, const hd_mpi_tally *tally)
{
    GArray *rows = profile->rows;
    uint32_t number = hd_id_map_add(profile->index, tally->function, tally->site, rows->len + 1);
    if (number > rows->len) {
        hd_mpi_row fresh = {{.function = tally->function, .site = tally->site}, hd_rank_set_new()};
        g_array_append_val(rows, fresh);
    }
    hd_mpi_row *row = &g_array_index(rows, hd_mpi_row, number - 1);
    add_tally(&row->total, tally);
    return row;
}

static int by_falling_time(const void *first, const void *second)
{
    const hd_mpi_tally *a = &((const hd_mpi_row *)first)->total;
    const hd_mpi_tally *b = &((const hd_mpi_row *)second)->total;
    return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

void hd_mpi_profile_sort(hd_mpi_profile *profile)
{
    g_array_sort(profile->rows, by_falling_time);
}

hd_mpi_profile *hd_mpi_profile_by_function(const hd_mpi_profile *profile)
{
    hd_mpi_profile *functions = hd_mpi_profile_new();
    for (guint i = 0; i < profile->rows->len; i++) {
        const hd_mpi_row *row = hd_mpi_profile_row(profile, i);
        hd_mpi_tally tally = row->total;
        tally.site = 0;
        hd_rank_set_add_all(hd_mpi_profile_add(functions, &tally)->ranks, row->ranks);
    }
    hd_mpi_profile_sort(functions);
    return functions;
}

hd_mpi_tally hd_mpi_profile_total(const hd_mpi_profile *profile)
{
    hd_mpi_tally total = {0};
    for (guint i = 0; i < profile->rows->len; i++)
        add_tally(&total, &hd_mpi_profile_row(profile, i)->total);
    return total;
}

bool hd_mpi_starts_or_ends(heddle_mpi_function function)
{
    return function == HEDDLE_MPI_Init || function == HEDDLE_MPI_Init_thread ||
           function == HEDDLE_MPI_Session_init || function == HEDDLE_MPI_Finalize ||
           function == HEDDLE_MPI_Session_finalize;
}
