/* The first call of an MPI name: finds the MPI and builds the stack, or else steps aside. */
#include "inject/mpi/entry/entry.h"

#include "core/format/mpi_records.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/interpose/linux/probing.h"
#include "inject/interpose/startup.h"
#include "inject/mpi/entry/hoist.h"
#include "inject/mpi/entry/stack.h"
#include "inject/mpi/entry/wrappers.h"
#include "inject/runtime/process.h"

#include <errno.h>

atomic_bool hd_mpi_bound;
/* In place of the above. Only a program with a PMPI tool pays for the longer way to the stack. */
static atomic_bool is_bound_below_tools;

static void route_unwanted_functions(void)
{
    for (uint32_t entry = 0; entry < HD_MPI_C_ENTRIES; entry++)
        hd_mpi_routes[entry] = hd_mpi_stack_wants(entry / 2) ? NULL : hd_mpi_targets[entry];
}

static void record_identity(void)
{
    if (!hd_process_is_measured())
        return;
    hd_mpi_segment = hd_process_segment();
    hd_table table;
    hd_table_init(&table, hd_process_segment(), HD_KIND_MPI_IDENTITY, HD_OWNER_PROCESS,
                  sizeof hd_mpi.identity, 1);
    heddle_mpi_identity *record = hd_table_append(&table, 1, NULL);
    if (record)
        *record = hd_mpi.identity;
}

/* Returns false if there is no MPI yet. */
static bool bind_library(uintptr_t caller)
{
    void *scope;
    if (!hd_definition_for("PMPI_Init", caller, &scope))
        return false;
    hd_clear_weak_references(hd_is_mpi_name, scope);
    if (!hd_mpi_adapt(scope)) {
        const char *name = hd_mpi.identity.name;
        hd_mpi_notice("this MPI (%s) has none of the ABIs that heddle knows: MPICH's, Open MPI's "
                      "and the standard one. Its calls pass through uncounted, and no tool runs. "
                      "`heddle adapt MPICC` adds an adapter for it.",
                      *name ? name : "it gives no name");
        return true;
    }
    record_identity();
    hd_mpi_find_wrappers();
    hd_mpi_close_short_ways();
    if (hd_mpi_stack_build()) {
        route_unwanted_functions();
        *(hd_mpi_hoist_tools(scope) ? &is_bound_below_tools : &hd_mpi_bound) = true;
    }
    return true;
}

static void *bind_or_step_aside(uint32_t slot, uintptr_t caller)
{
    static heddle_spinlock lock;
    static bool settled;
    /* A tool may call MPI while it is being loaded. */
    static _Thread_local bool binding;

    hd_start_once(); /* other libraries' constructors may run before heddle's */
    if (!binding) {
        binding = true;
        hd_spin_acquire(&lock);
        settled = settled || bind_library(caller);
        hd_spin_release(&lock);
        binding = false;
    }
    void *target = NULL;
    if (!hd_mpi_bound && !is_bound_below_tools) {
        /* An unknown MPI, or the program's own stubs. */
        target = hd_definition_for(hd_mpi_slot_name(slot), caller, NULL);
        if (!binding)
            hd_mpi_routes[slot] = target;
        if (!target)
            target = hd_mpi_absent(slot);
    }
    return target;
}

void *hd_mpi_resolve(uint32_t slot, uintptr_t caller)
{
    int saved_errno = errno;
    void *target = is_bound_below_tools ? NULL : bind_or_step_aside(slot, caller);
    if (!target && is_bound_below_tools)
        target = hd_mpi_hoist_route(slot, HD_MPI_RESOLVER_FRAME());
    errno = saved_errno;
    return target;
}
