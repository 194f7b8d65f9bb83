/* Tells which MPI a loaded library is. This enters the loader. */
#pragma once

#include "core/format/mpi_identity.h"

#include <dlfcn.h>

static inline heddle_mpi_identity hd_mpi_identify_loaded(hd_mpi_symbol_lookup *lookup,
                                                         void *context)
{
    Dl_info holder;
    bool is_found = dladdr(lookup("PMPI_Init", context), &holder) && holder.dli_fname;
    return hd_mpi_identify(lookup, context, is_found ? holder.dli_fname : "");
}
