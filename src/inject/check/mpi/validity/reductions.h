/* The operations of reductions. */
#pragma once

#include "inject/check/mpi/datatypes/layout.h"

/* Equal in all processes, and never 0. All of the program's own operations have the same. */
uint8_t hd_reduction_number(heddle_mpi_handle op);
const char *hd_reduction_name(uint8_t number);

/* False only for pairs that neither the standard nor the MPIs' extensions allow. */
bool hd_reduction_suits(heddle_mpi_handle op, const hd_layout *layout);
