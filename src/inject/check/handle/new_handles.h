/* Notes the handles that a call returns. */
#pragma once

#include "inject/check/handle/handles.h"

/* The parameters through which a function returns handles, a bit for each position. `used` are
 * those that it reads. */
uint16_t hd_new_handles_positions(const heddle_mpi_description *function, uint16_t used);

/* After the call has succeeded, and without hd_handles_lock. Its request takes over `buffers`. */
void hd_new_handles_add(const heddle_mpi_call *call, uint16_t positions, hd_in_flight *buffers);
