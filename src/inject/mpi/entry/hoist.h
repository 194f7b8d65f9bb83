/* A PMPI tool finds the call site from its return address, so heddle must jump to the tool and not
 * call it. The tool is thus hoisted above the stack, which runs when the tool passes the program's
 * call on. The tool's other calls reach only the layers that are meant to be below it. */
#pragma once

#include "inject/mpi/entry/place.h"

/* Once the stack is built. False if there is no tool to hoist, and then nothing else here is used.
 */
bool hd_mpi_hoist_tools(void *scope);

/* For each call: where to jump, or NULL to dispatch it. */
void *hd_mpi_hoist_route(uint32_t slot, const uintptr_t *frame);

/* For a call that is dispatched at the level HD_MPI_FROM_HOISTED. */
int hd_mpi_run_from_hoisted(heddle_mpi_call *call);
