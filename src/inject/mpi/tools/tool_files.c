/* Tells the wrappers of libc which of the files that MPI opens are the program's. */
#include "inject/io/calls.h"
#include "inject/mpi/entry/tool.h"

static int on_open(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    if (call->args.File_open.filename)
        hd_io_announce(call->args.File_open.filename);
    return heddle_mpi_next(call);
}

static int on_delete(heddle_mpi_call *call, __attribute__((unused)) void *state)
{
    if (call->args.File_delete.filename)
        hd_io_announce(call->args.File_delete.filename);
    return heddle_mpi_next(call);
}

static bool start(heddle_mpi_setup *setup)
{
    setup->wrappers[HEDDLE_MPI_File_open] = on_open;
    setup->wrappers[HEDDLE_MPI_File_delete] = on_delete;
    return true;
}

const hd_mpi_tool hd_tool_files = {.name = "files", .start = start};
