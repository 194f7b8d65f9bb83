/* The handles that the program holds, and how each value was last freed. Needs hd_handles_lock.
 *
 * A handle lasts from the call that returns it to the call that frees it. Several handles, called
 * twins, can have one value: both MPIs return a communicator's group again and again, and one
 * request for all sends that finish at once. */
#pragma once

#include "inject/check/handle/in_flight.h"
#include "inject/mpi/state/decode.h"
#include "inject/mpi/state/requests.h"

#define HD_HANDLE_TYPES (HEDDLE_MPI_TYPE_FILE + 1)

typedef struct hd_handle {
    struct hd_handle *older, *newer;
    uintptr_t variable; /* where the call stored the handle */
    const void *thread;
    uint64_t number; /* among the handles of its type */
    hd_call creation;
    bool is_exempt; /* the program need not free this handle */

    /* Of a request. */
    const hd_mpi_request *request; /* NULL if the table of requests lacks it */
    bool is_settled;               /* a twin has ended, which may have been this one */
    hd_call start;
    hd_in_flight *buffers;
} hd_handle;

/* How a handle was freed or completed. */
typedef struct {
    uint64_t number; /* 0 if there is no such handle */
    hd_call creation, end;
} hd_free_record;

/* All handles that have one value. Valid until another value of its type is added. */
typedef struct {
    hd_handle *oldest, *newest; /* NULL once all are freed */
    uint32_t handle_count;
    bool is_predefined, is_uncommitted;
    hd_free_record last;
    uint64_t named_by; /* the last array of requests that held it, */
    uint32_t namings;  /* and how often */
} hd_handle_value;

/* "communicator"; NULL for the types that are not followed. */
const char *hd_handle_noun(heddle_mpi_type type);

/* NULL for a value that no call has been seen to return. */
hd_handle_value *hd_handle_value_find(heddle_mpi_type type, heddle_mpi_handle value);

/* NULL for a predefined handle, and without memory. */
hd_handle *hd_handle_add(heddle_mpi_type type, heddle_mpi_handle value, uintptr_t variable,
                         hd_call creation);

/* The twin that a call which frees this variable most likely means. Not for requests. */
hd_handle *hd_handle_choose(const hd_handle_value *known, uintptr_t variable);

static inline bool hd_handle_is_active(const hd_handle *handle)
{
    return handle->request && handle->request->is_active;
}

/* `variable` is the one through which the handle was freed. */
void hd_handle_remove(heddle_mpi_type type, hd_handle_value *known, hd_handle *handle,
                      uintptr_t variable, hd_call end);

/* The last handle freed through this variable, or through any if that is 0. May be NULL. */
const hd_free_record *hd_handle_last_freed(heddle_mpi_type type, uintptr_t variable);

/* Records each handle as a leak, once. */
void hd_handles_report_leaks(void);

/* For a process that ends early, and so might yet have freed any handle: the same for those of
 * which one call path has left very many. */
void hd_handles_report_piles(void);

/* For the log. Takes hd_handles_lock itself. False for a value that has no name. */
bool hd_handle_add_name(hd_string_builder *text, heddle_mpi_type type, heddle_mpi_handle value,
                        bool is_result);
