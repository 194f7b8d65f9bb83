#include "inject/mpi/entry/place.h"

#include "core/unwind/modules.h"
#include "inject/interpose/linux/definitions.h"
#include "inject/mpi/entry/python.h"
#include "inject/mpi/entry/tail_calls.h"
#include "inject/runtime/process.h"

_Thread_local hd_mpi_place hd_mpi_here;

/* The last two that a binding committed, since a call may have two buffers. */
static _Thread_local heddle_mpi_handle bindings_types[2];

bool hd_mpi_is_bindings_type(heddle_mpi_handle datatype)
{
    return datatype && (datatype == bindings_types[0] || datatype == bindings_types[1]);
}

void hd_mpi_note_bindings_call(const heddle_mpi_call *call)
{
    if (call->function == HEDDLE_MPI_Type_commit) {
        bindings_types[1] = bindings_types[0];
        bindings_types[0] = heddle_mpi_handle_at(&hd_mpi, call->args.Type_commit.datatype, 0);
    } else if (call->function == HEDDLE_MPI_Type_free) {
        heddle_mpi_handle freed = heddle_mpi_handle_at(&hd_mpi, call->args.Type_free.datatype, 0);
        for (size_t i = 0; i < HD_COUNT(bindings_types); i++)
            bindings_types[i] = bindings_types[i] == freed ? 0 : bindings_types[i];
    }
}

bool hd_mpi_called_back(const hd_mpi_place *outer, uintptr_t caller)
{
    if (hd_is_own_address((const void *)caller) || hd_mpi_owns_code(caller))
        return false;
    /* The function that we called may be a PMPI tool's, linked into the program. */
    return hd_module_find(caller) != hd_module_find((uintptr_t)hd_mpi_targets[outer->entry]);
}

hd_frame hd_mpi_site_frame(uintptr_t site)
{
    hd_frame line = hd_python_site_frame(site);
    if (line)
        return line;
    uintptr_t jump = site == hd_mpi_here.site ? hd_mpi_tail_call(site, hd_mpi_here.entry / 2) : 0;
    return hd_process_frame_at((jump ? jump : site) - 1);
}
