/* Which MPI a program would load, found without running the program. */
#pragma once

#include "core/format/mpi_site.h"
#include "host/util/error.h"

#include <heddle/mpi_tool.h>

/* The path of the MPI library that `program` links, to be freed, with `mpi` filled in. NULL if it
 * links none that can be loaded here; it may still open one as it runs. */
char *hd_mpi_probe(const char *program, heddle_mpi_identity *mpi);

typedef struct {
    heddle_mpi_identity identity; /* sites' adapters are not considered */
    bool is_itself;               /* the library is the MPI, and does not merely link it */
    bool has_version;
    char site_adapter[HD_SITE_NAME_SIZE];
} hd_probed_mpi;

/* False unless the library at this absolute path loads, and is or links an MPI. */
bool hd_mpi_probe_library(const char *path, hd_probed_mpi *found);

/* "Open MPI 4.1.4", to be freed. */
char *hd_mpi_title(const heddle_mpi_identity *mpi);
