/* The table of MPI calls that the summary and the mpi view share. */
#pragma once

#include "host/model/mpi_profile.h"
#include "host/report/report.h"

/* "MPI (Open MPI 4.1.4): 1,600 calls, 6.40 kB, 200 ms". */
void hd_mpi_print_heading(const hd_report *report, const hd_text *text,
                          const hd_mpi_profile *profile);

/* The first `limit` rows. A time that is mostly sampled has a "~" before it. */
void hd_mpi_print_rows(const hd_report *report, const hd_text *text, const hd_mpi_profile *profile,
                       guint limit);

/* The least size that a bin counts. */
uint64_t hd_mpi_bin_start(int bin);

/* The rows, how many were left out, and what their marks mean. */
void hd_mpi_print_sites(const hd_report *report, const hd_text *text, const hd_mpi_profile *sites,
                        guint limit);
