/* Tells by its arguments whether a PMPI tool's call is the program's or the tool's own. */
#pragma once

#include "inject/mpi/entry/tool.h"

typedef enum {
    HD_MPI_UNLIKE,
    HD_MPI_ALIKE, /* probably the program's call, changed by the tool */
    HD_MPI_SAME,
} hd_mpi_likeness;

/* For two calls of one operation, while the first has not returned. `changed` gets a bit for each
 * argument that differs and says what data goes where. */
hd_mpi_likeness hd_mpi_compare_calls(const heddle_mpi_call *programs, const heddle_mpi_call *tools,
                                     uint32_t *changed);
