/* The MPI calls of some ranks, summed by function and call site. */
#pragma once

#include "core/format/mpi_records.h"
#include "host/model/paths.h"
#include "host/model/rank_set.h"

/* The calls of one function from one site. */
typedef struct {
    heddle_mpi_function function;
    hd_id site; /* 0 in a sum over sites */
    uint64_t calls, bytes, time_ns;
    uint64_t sampled_calls;
    uint64_t sizes[HD_MPI_SIZE_BINS];
} hd_mpi_tally;

typedef struct {
    hd_mpi_tally total;
    hd_rank_set *ranks;
} hd_mpi_row;

typedef struct {
    GArray *rows; /* hd_mpi_row */
    struct hd_id_map *index;
} hd_mpi_profile;

hd_mpi_profile *hd_mpi_profile_new(void);
void hd_mpi_profile_free(hd_mpi_profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(hd_mpi_profile, hd_mpi_profile_free)

/* Adds to the row of the tally's function and site, and returns it, valid until the next call.
 * The caller adds the ranks. */
hd_mpi_row *hd_mpi_profile_add(hd_mpi_profile *profile, const hd_mpi_tally *tally);

/* Puts the longest time first. Nothing can be added afterwards. */
void hd_mpi_profile_sort(hd_mpi_profile *profile);

/* A sorted profile with a row for each function. */
hd_mpi_profile *hd_mpi_profile_by_function(const hd_mpi_profile *profile);

/* True for MPI_Init, MPI_Finalize and their like. */
bool hd_mpi_starts_or_ends(heddle_mpi_function function);

/* The sum of all rows. */
hd_mpi_tally hd_mpi_profile_total(const hd_mpi_profile *profile);

static inline const hd_mpi_row *hd_mpi_profile_row(const hd_mpi_profile *profile, guint index)
{
    return &g_array_index(profile->rows, hd_mpi_row, index);
}
