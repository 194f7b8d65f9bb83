/* Gives the processes of each MPI_Comm_spawn ranks of their own, after those that were launched. */
#pragma once

#include <glib.h>

/* Edits the hd_index_entry elements. Spawned worlds follow each other in the order of their start.
 */
void hd_number_spawned(GPtrArray *entries);
