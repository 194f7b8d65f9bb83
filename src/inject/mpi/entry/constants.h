/* MPI's named constants, from table/constants.txt. */
#pragma once

#include "core/format/mpi_site.h"
#include "inject/mpi/entry/tool.h"

/* Sets the constants of `hd_mpi` for its ABI. `scope` is from hd_definition_for(). */
void hd_mpi_constants_fill(void *scope);

/* Or from a site's adapter. One that its MPI lacks gets a value that no argument has. */
void hd_mpi_constants_ask(hd_site_query *ask);

/* The name of a predefined handle, or of a special rank or tag, as in "MPI_INT"; otherwise NULL. */
const char *hd_mpi_constant_name(heddle_mpi_type type, uintptr_t value);
