/* Loads the adapter that a site made for its own MPI; see core/format/mpi_site.h. */
#pragma once

#include "core/format/mpi_site.h"

/* NULL if there is none for the MPI in `scope`. */
hd_site_query *hd_mpi_site_adapter(void *scope);
