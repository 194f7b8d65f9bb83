/* Loads the tools named with --tool: heddle's own kind, and plain PMPI tools. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* One tool's place on the stack. */
typedef struct {
    heddle_mpi_setup setup;
    bool foreign;                /* not heddle's code, so it may call MPI's exported names */
    const hd_mpi_tool *built_in; /* NULL for a foreign tool */
    heddle_mpi_wrapper *wrappers[HEDDLE_MPI_FUNCTIONS];
    void *pmpi_functions[HEDDLE_MPI_FUNCTIONS]; /* in place of the state, for a PMPI tool */
} hd_mpi_layer;

/* The program's call, while a PMPI tool that is hoisted above the stack passes the call on. */
typedef struct {
    const heddle_mpi_call *call; /* NULL at other times */
    int level;                   /* of the tool; 0 for a linked one */
    uint32_t changed;            /* a bit for each argument that the tool changed */
    const heddle_mpi_args *programs;
    heddle_mpi_args tools;
} hd_mpi_hoisted_call;

extern _Thread_local hd_mpi_hoisted_call hd_mpi_hoisted;

/* Gives the call those arguments that the hoisted tool changed, as `from` has them. */
void hd_mpi_take_changed_args(heddle_mpi_call *call, const heddle_mpi_args *from);

/* Passes a call on from the place of the tool at `level`. The layers above saw the program's
 * arguments, and `pass` gets them as that tool changed them. */
int hd_mpi_pass_as_changed(heddle_mpi_call *call, int level, int (*pass)(heddle_mpi_call *call));

/* False, after a notice if something failed, when the tool stays off the stack. */
bool hd_mpi_plugin_load(const char *path, hd_mpi_layer *layer);

/* Does `address` lie in a loaded tool? Signal-safe. */
bool hd_mpi_plugin_owns_code(uintptr_t address);
