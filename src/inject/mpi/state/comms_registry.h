/* The side of comms.h that only tool_comms.c uses. */
#pragma once

#include "inject/mpi/state/comms.h"

/* Takes over the group against which ranks are translated. */
void hd_mpi_comms_set_world(heddle_mpi_handle group);
void hd_mpi_comms_drop_world(void);

/* Copies `facts`, and gives the copy its index. */
void hd_mpi_comms_add(const hd_mpi_comm *facts);
void hd_mpi_comms_remove(const hd_mpi_comm *comm);

/* The number of this call among those that made something from `parent`. */
uint64_t hd_mpi_comms_count_child(const hd_mpi_comm *parent);
/* The same for communicators that have no one parent, by a hash of their members. */
uint64_t hd_mpi_comms_count_orphan(uint64_t members);
