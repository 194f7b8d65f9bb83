/* What the service that runs at a crash needs of the tools, to tell that MPI ran out of handles. */
#pragma once

#include "inject/fault/holdings.h"
#include "inject/mpi/entry/tool.h"

/* The calling thread's MPI call has failed. */
void hd_mpi_note_refusal(void);

/* The path of a call site and its function alone. */
hd_node_id hd_mpi_site_path(heddle_mpi_function function, uintptr_t site);

/* Counts the receives that are pending, by that path. */
void hd_mpi_count_pending_receives(hd_holdings_census *census);
