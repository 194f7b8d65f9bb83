/* Judges the handles that a call is given, before MPI can end the job over one. Call these without
 * hd_handles_lock. */
#pragma once

#include "inject/check/handle/handles.h"

/* The parameters of a function that hold handles which it uses, a bit for each position. */
uint16_t hd_uses_positions(const heddle_mpi_description *function);

void hd_uses_check(const heddle_mpi_call *call, uint16_t positions);

/* For a call that frees the handle behind its first argument. */
void hd_uses_check_free(const heddle_mpi_call *call);
