#include "inject/mpi/entry/arguments.h"

#include <string.h>

bool hd_mpi_same_operation(heddle_mpi_function one, heddle_mpi_function other)
{
    const heddle_mpi_description *a = &hd_mpi_descriptions[one], *b = &hd_mpi_descriptions[other];
    return a->base == b->base && (a->flags | HEDDLE_MPI_LARGE) == (b->flags | HEDDLE_MPI_LARGE);
}

bool hd_mpi_creates_window(const heddle_mpi_description *function)
{
    heddle_mpi_function base = function->base;
    return base == HEDDLE_MPI_Win_create || base == HEDDLE_MPI_Win_create_dynamic ||
           base == HEDDLE_MPI_Win_allocate || base == HEDDLE_MPI_Win_allocate_shared;
}

bool hd_mpi_frees_handle(const heddle_mpi_description *function)
{
    const heddle_mpi_parameter *first = function->arity ? hd_mpi_parameter(function, 0) : NULL;
    const char *verb = strrchr(function->name, '_');
    return first && hd_mpi_type_is_handle(first->type) && first->shape == HEDDLE_MPI_POINTER &&
           (!strcmp(verb, "_free") || !strcmp(verb, "_close") || !strcmp(verb, "_disconnect") ||
            !strcmp(verb, "_finalize"));
}

bool hd_mpi_reads_through(const heddle_mpi_description *function, int position)
{
    const heddle_mpi_parameter *parameter = hd_mpi_parameter(function, position);
    if (!hd_mpi_type_is_handle(parameter->type))
        return false;
    if (parameter->shape == HEDDLE_MPI_ARRAY)
        return parameter->type == HEDDLE_MPI_TYPE_REQUEST;
    if (position == function->at[HEDDLE_MPI_ARG_MESSAGE])
        return function->kind == HEDDLE_MPI_KIND_RECEIVE;
    return hd_mpi_completes_requests(function) || function->kind == HEDDLE_MPI_KIND_START ||
           function->base == HEDDLE_MPI_Cancel || function->base == HEDDLE_MPI_Type_commit ||
           hd_mpi_frees_handle(function);
}

heddle_mpi_handle hd_mpi_null_handle(heddle_mpi_type type)
{
    static const heddle_mpi_handle *const nulls[HEDDLE_MPI_TYPE_FILE + 1] = {
        [HEDDLE_MPI_TYPE_COMM] = &hd_mpi.COMM_NULL,
        [HEDDLE_MPI_TYPE_DATATYPE] = &hd_mpi.DATATYPE_NULL,
        [HEDDLE_MPI_TYPE_GROUP] = &hd_mpi.GROUP_NULL,
        [HEDDLE_MPI_TYPE_OP] = &hd_mpi.OP_NULL,
        [HEDDLE_MPI_TYPE_REQUEST] = &hd_mpi.REQUEST_NULL,
        [HEDDLE_MPI_TYPE_INFO] = &hd_mpi.INFO_NULL,
        [HEDDLE_MPI_TYPE_WIN] = &hd_mpi.WIN_NULL,
        [HEDDLE_MPI_TYPE_FILE] = &hd_mpi.FILE_NULL,
    };
    return nulls[type] ? *nulls[type] : 0;
}
