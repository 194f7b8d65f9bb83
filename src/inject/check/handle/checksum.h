/* Tells whether the bytes of a send buffer are still the same. For any thread. */
#pragma once

#include "inject/check/mpi/datatypes/buffers.h"

/* Covers the bytes that the datatype names, and no gaps. Returns 0, and only then, if some cannot
 * be read, as in a GPU's memory or a block that was given back to the system. */
uint64_t hd_part_checksum(hd_mpi_part part);
