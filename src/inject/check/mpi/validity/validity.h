/* Judges the arguments of a call by themselves, before MPI sees them. */
#pragma once

#include "inject/mpi/entry/tool.h"

#define HD_INVALID_ARGUMENT "invalid-argument"

/* Works out once what each parameter must satisfy. */
void hd_validity_prepare(void);

/* Reports the first argument that is wrong, and then returns false. */
bool hd_arguments_are_valid(const heddle_mpi_call *call);

/* The same for the buffers, with their counts and datatypes. */
bool hd_buffers_are_valid(const heddle_mpi_call *call);

/* Reports "The argument `name` of MPI_X is ...", and returns false. */
bool hd_reject_argument(const heddle_mpi_call *call, int position, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool hd_datatype_is_null(heddle_mpi_handle datatype);
