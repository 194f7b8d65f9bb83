/* The C source of a site's MPI adapter; see core/format/mpi_site.h. */
#pragma once

/* `header` is that MPI's mpi.h after the preprocessor, with its macros kept: it tells which
 * constants there are. The result is to be freed. */
char *hd_adapter_source(const char *header);
