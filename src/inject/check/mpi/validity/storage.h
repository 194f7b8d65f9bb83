/* Does a buffer fit the object that it lies in? A heap block is known at once. A variable is known
 * only to the debug data, so its place is recorded for the merge. */
#pragma once

#include "inject/check/mpi/datatypes/buffers.h"

void hd_storage_start(void);

/* For a part that has bytes, of the buffer at `position`. False after a report. Variables are
 * judged only for a part that `is_whole`. */
bool hd_storage_holds(const heddle_mpi_call *call, int position, hd_mpi_part part, bool is_whole);
