/* The MPI profile in a recording: which MPI ran, and its calls by site and by rank. */
#pragma once

#include "host/model/mpi_profile.h"
#include "host/store/recording.h"
#include "host/store/writer.h"

typedef struct {
    char *implementation, *version, *abi;
} hd_mpi_names;

void hd_mpi_names_clear(hd_mpi_names *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hd_mpi_names, hd_mpi_names_clear)
hd_mpi_names hd_mpi_names_of(const heddle_mpi_identity *mpi);

/* Once for each step that used MPI. */
void hd_mpi_write_start(hd_writer *writer, uint32_t step, const heddle_mpi_identity *mpi);
/* A profile that has rows is packed, on any thread, and then written. */
GByteArray *hd_mpi_pack_rank(const hd_mpi_profile *profile);
void hd_mpi_write_rank(hd_writer *writer, uint32_t step, int32_t rank, const void *packed,
                       size_t size);
void hd_mpi_write_totals(hd_writer *writer, uint32_t step, const hd_mpi_profile *profile);

/* False for a job without MPI. If its steps used different ones, each name lists them all. */
bool hd_mpi_read_names(hd_recording *recording, hd_mpi_names *names);

/* Sorted, and empty for a job without MPI. With `ranks` NULL it reads only the totals. */
hd_mpi_profile *hd_mpi_read_profile(hd_recording *recording, const hd_rank_set *ranks,
                                    GError **error);

/* An hd_mpi_profile for each hd_rank_set, in one pass over the ranks. */
GPtrArray *hd_mpi_read_profiles(hd_recording *recording, const GPtrArray *sets, GError **error);
