/* Loads the tools named with --tool: heddle's own kind, and plain PMPI tools. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* One tool's place on the stack. */
typedef struct {
    heddle_mpi_setup setup;
    bool foreign; /* not heddle's code, so it may call MPI's exported names */
    bool judges;  /* see hd_mpi_tool */
    heddle_mpi_wrapper *wrappers[HEDDLE_MPI_FUNCTIONS];
    void *pmpi_functions[HEDDLE_MPI_FUNCTIONS]; /* in place of the state, for a PMPI tool */
} hd_mpi_layer;

/* False, after a notice if something failed, when the tool stays off the stack. */
bool hd_mpi_plugin_load(const char *path, hd_mpi_layer *layer);

/* Does `address` lie in a loaded tool? Signal-safe. */
bool hd_mpi_plugin_owns_code(uintptr_t address);
