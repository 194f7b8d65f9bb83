/* Tells from a library's file, without loading it, whether it is an MPI tool and what it serves. */
#pragma once

#include "host/util/error.h"

/* The `serves` text of a heddle tool, or for a plain PMPI tool the ABI of the MPI that it links.
 * To be freed. The error is a clause and a cure. */
char *hd_mpi_tool_file_serves(const char *path, GError **error);
