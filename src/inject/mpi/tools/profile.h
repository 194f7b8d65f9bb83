/* The parts of the profile that the short way shares. Each is for after a call has succeeded. */
#pragma once

#include "inject/mpi/tools/tally.h"

extern const hd_mpi_tool hd_tool_profile;

/* Does the profile do nothing for this function but count and time it? */
bool hd_mpi_profile_only_counts(heddle_mpi_function function);

void hd_mpi_profile_charge_send(hd_mpi_site_record *record, int count, heddle_mpi_handle datatype,
                                int dest, heddle_mpi_handle comm);

/* Enters the MPI_Irecv that stored its request in `variable` in the table of requests, so that
 * `site` is charged what arrives. */
void hd_mpi_profile_expect(uintptr_t site, uintptr_t variable);
