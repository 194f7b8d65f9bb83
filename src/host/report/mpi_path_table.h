/* MPI's time by call path, for the summary and the mpi view. */
#pragma once

#include "host/mpi/mpi_paths.h"
#include "host/report/report.h"

/* The hd_mpi_path rows that reach the report's least share of the thread time. NULL on failure. */
GArray *hd_mpi_report_paths(const hd_report *report, GError **error);

/* Whether two rows end in one call site, which then says little. */
bool hd_mpi_paths_share_a_site(const hd_paths *paths, const GArray *rows);

/* The first `limit` rows, each from the line at which it parts from the others. */
void hd_mpi_print_paths(const hd_report *report, const hd_text *text, const GArray *rows,
                        guint limit);

json_t *hd_json_mpi_paths(const hd_paths *paths, const GArray *rows);
