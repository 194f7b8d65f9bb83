/* Reads a call's arguments by role or by position, so that one piece of code serves many functions
 * and their large-count forms. Nothing here calls MPI. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* Where a parameter stands in all forms of a function: HD_AT(Send, dest). */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HD_AT(function, parameter) \
    ((int)(offsetof(heddle_mpi_args, function.parameter) / sizeof(uintptr_t)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Are the functions equal, but for the width of their counts? */
bool hd_mpi_same_operation(heddle_mpi_function one, heddle_mpi_function other);

bool hd_mpi_creates_window(const heddle_mpi_description *function);

/* Does the function free the handle behind its first argument? */
bool hd_mpi_frees_handle(const heddle_mpi_description *function);

/* Does the function read the handle or handles behind this pointer, as MPI_Wait does? */
bool hd_mpi_reads_through(const heddle_mpi_description *function, int position);

/* MPI_COMM_NULL and its like; 0 for a type whose null handle heddle does not know. */
heddle_mpi_handle hd_mpi_null_handle(heddle_mpi_type type);

static inline bool hd_mpi_makes_request(const heddle_mpi_description *function)
{
    return function->flags & (HEDDLE_MPI_NONBLOCKING | HEDDLE_MPI_PERSISTENT);
}

static inline bool hd_mpi_inspects_requests(heddle_mpi_function function)
{
    return function >= HEDDLE_MPI_Request_get_status &&
           function <= HEDDLE_MPI_Request_get_status_some;
}

static inline bool hd_mpi_completes_requests(const heddle_mpi_description *function)
{
    return function->kind == HEDDLE_MPI_KIND_WAIT || function->kind == HEDDLE_MPI_KIND_TEST;
}

static inline bool hd_mpi_is_array(const heddle_mpi_call *call, int position)
{
    return position >= 0 &&
           hd_mpi_parameter(call->description, position)->shape == HEDDLE_MPI_ARRAY;
}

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

/* Likewise for a handle of any type. Index 0 reads through a pointer. */
static inline heddle_mpi_handle hd_mpi_handle_at(const heddle_mpi_call *call, int position,
                                                 size_t index)
{
    const heddle_mpi_parameter *parameter = hd_mpi_parameter(call->description, position);
    uintptr_t word = call->args.words[position];
    if (parameter->shape == HEDDLE_MPI_VALUE)
        return word;
    return parameter->type == HEDDLE_MPI_TYPE_FILE
               ? ((const heddle_mpi_handle *)word)[index]
               : heddle_mpi_handle_at(&hd_mpi, (const void *)word, index);
}

static inline int hd_mpi_int_arg(const heddle_mpi_call *call, heddle_mpi_role role)
{
    return (int)heddle_mpi_arg(call, role);
}

static inline int64_t hd_mpi_count_arg(const heddle_mpi_call *call, heddle_mpi_role role,
                                       size_t index)
{
    return hd_mpi_integer_at(call, call->description->at[role], index);
}

/* The handle that the call wrote, or reads, through the pointer in a role such as REQUEST. */
static inline heddle_mpi_handle hd_mpi_pointed_handle(const heddle_mpi_call *call,
                                                      heddle_mpi_role role)
{
    return heddle_mpi_handle_at(&hd_mpi, (const void *)heddle_mpi_arg(call, role), 0);
}

/* Does the call have a rank in this role, which is MPI_PROC_NULL? */
static inline bool hd_mpi_is_proc_null(const heddle_mpi_call *call, heddle_mpi_role role)
{
    return heddle_mpi_has_arg(call, role) && hd_mpi_int_arg(call, role) == hd_mpi.PROC_NULL;
}

/* After a call has succeeded: does the call have a flag, which came back false? */
static inline bool hd_mpi_found_nothing(const heddle_mpi_call *call)
{
    return heddle_mpi_has_arg(call, HEDDLE_MPI_ARG_FLAG) &&
           !*(const int *)heddle_mpi_arg(call, HEDDLE_MPI_ARG_FLAG);
}

/* How many requests a call names; 0 if its pointer to them is NULL. */
static inline int hd_mpi_request_count(const heddle_mpi_call *call)
{
    if (!heddle_mpi_arg(call, HEDDLE_MPI_ARG_REQUEST))
        return 0;
    return call->description->at[HEDDLE_MPI_ARG_REQUEST] ? HD_MAX((int)call->args.words[0], 0) : 1;
}

/* Not for MPI_Request_get_status, which takes its request by value. */
static inline heddle_mpi_handle hd_mpi_request_at(const heddle_mpi_call *call, int index)
{
    const void *requests = (const void *)heddle_mpi_arg(call, HEDDLE_MPI_ARG_REQUEST);
    return heddle_mpi_handle_at(&hd_mpi, requests, (size_t)index);
}

/* For a call with one status: makes it fill `spare` if the program ignores the status.
 * Returns the status that the call will fill, which is NULL only if the call is invalid. */
static inline const void *hd_mpi_want_status(heddle_mpi_call *call, heddle_mpi_status *spare)
{
    uintptr_t *status = &call->args.words[call->description->at[HEDDLE_MPI_ARG_STATUS]];
    if (*status == (uintptr_t)hd_mpi.STATUS_IGNORE) {
        *spare = (heddle_mpi_status){{0}};
        *status = (uintptr_t)spare;
    }
    return (const void *)*status;
}

/* Undoes that after heddle_mpi_next(), as `spare` is about to go out of scope. */
static inline void hd_mpi_return_status(heddle_mpi_call *call, const heddle_mpi_status *spare)
{
    uintptr_t *status = &call->args.words[call->description->at[HEDDLE_MPI_ARG_STATUS]];
    if (*status == (uintptr_t)spare)
        *status = (uintptr_t)hd_mpi.STATUS_IGNORE;
}
