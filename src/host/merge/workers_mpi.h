/* Workers that are the processes that a launcher started. heddle links no MPI: it loads one for
 * this. */
#pragma once

#include "core/job/launcher.h"
#include "host/merge/workers.h"
#include "host/util/error.h"

/* Loads `library`, or for NULL the usual one of the launcher, and starts MPI. It fails unless MPI
 * then has the ranks that the launcher started. Once in a process. */
hd_workers *hd_workers_mpi_join(const hd_placement *placement, const char *library, GError **error);
void hd_workers_mpi_leave(hd_workers *workers);
