/* Reads a call's integers by position, so that one piece of code serves the large-count form too.
 */
#pragma once

#include "inject/mpi/entry/tool.h"

/* Where a parameter stands in all forms of a function: HD_AT(Send, dest). */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HD_AT(function, parameter) \
    ((int)(offsetof(heddle_mpi_args, function.parameter) / sizeof(uintptr_t)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The argument at a position, or element `index` if that is an array. */
static inline int64_t hd_mpi_integer_at(const heddle_mpi_call *call, int position, size_t index)
{
    const heddle_mpi_parameter *parameter = hd_mpi_parameter(call->description, position);
    uintptr_t word = call->args.words[position];
    bool narrow = parameter->type < HEDDLE_MPI_TYPE_AINT;
    if (parameter->shape == HEDDLE_MPI_VALUE)
        return narrow ? (int)word : (int64_t)word;
    return narrow ? ((const int *)word)[index] : ((const int64_t *)word)[index];
}

static inline heddle_mpi_handle hd_mpi_handle_at(const heddle_mpi_call *call, int position,
                                                 size_t index)
{
    uintptr_t word = call->args.words[position];
    return hd_mpi_parameter(call->description, position)->shape == HEDDLE_MPI_VALUE
               ? word
               : heddle_mpi_handle_at(&hd_mpi, (const void *)word, index);
}

static inline int hd_mpi_int_arg(const heddle_mpi_call *call, heddle_mpi_role role)
{
    return (int)heddle_mpi_arg(call, role);
}
