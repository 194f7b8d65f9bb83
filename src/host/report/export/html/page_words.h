/* The page's sentences and plain tables. All are transcripts of the text views, so that the two
 * cannot differ. */
#pragma once

#include "host/mpi/mpi_calls.h"
#include "host/report/report.h"

/* An object with "verdict", "findings", "notes", "facts", "samples" and "views". */
json_t *hd_page_words(const hd_report *report, GError **error);

/* The table of call sites, or null without any. */
json_t *hd_page_mpi_words(const hd_report *report, const hd_mpi_profile *sites, guint limit);
