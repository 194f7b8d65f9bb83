/* The tool stack: for each function, a chain of the wrappers that want it, ending in MPI. */
#pragma once

#include "inject/mpi/entry/adapter.h"

typedef struct {
    const heddle_mpi_link *first;
    /* For each argument in a register: its bits that count. Above a narrow handle lies garbage. */
    uintptr_t masks[6];
    uint32_t narrow; /* a bit for each narrow handle */
    uint32_t arity;
} hd_mpi_chain;

extern hd_mpi_chain hd_mpi_chains[HEDDLE_MPI_FUNCTIONS];

/* Starts the built-in tools and the named ones. Once, after hd_mpi_adapt(). False without memory.
 */
bool hd_mpi_stack_build(void);
bool hd_mpi_stack_wants(heddle_mpi_function function);

/* Do just these tools wrap the function, of those started so far? The list ends with NULL. */
bool hd_mpi_stack_consists_of(heddle_mpi_function function, const hd_mpi_tool *const *tools);

/* Sets the wrapper and level of the outermost PMPI tool on the stack, if one wraps the function.
 * False if a layer above that, or failing such a tool any layer, must see the call first. */
bool hd_mpi_stack_top_tool(heddle_mpi_function function, void **wrapper, int *level);

/* Runs a call through the tools below `level`. */
int hd_mpi_stack_run(heddle_mpi_call *call, int level);
void hd_mpi_stack_tell_fortran_only(heddle_mpi_call *call);

/* Fills in all but the arguments. */
static inline void hd_mpi_call_init(heddle_mpi_call *call, uint32_t entry, uintptr_t site)
{
    call->function = entry / 2;
    call->entry = entry;
    call->mpi = &hd_mpi;
    call->description = &hd_mpi_descriptions[entry / 2];
    call->site = site;
    call->value.integer = 0;
}
