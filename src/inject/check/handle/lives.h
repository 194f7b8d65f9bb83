/* The handles that the program holds, and the last end of each that it held. Needs hd_handles_lock.
 *
 * A life lasts from the call that returns a handle to the one that frees it. One handle can have
 * several at once: both MPIs return a communicator's group again and again, and one request for all
 * sends that finish at once. */
#pragma once

#include "inject/check/handle/loans.h"

#define HD_HANDLE_TYPES (HEDDLE_MPI_TYPE_FILE + 1)

typedef struct hd_life {
    struct hd_life *older, *newer;
    uintptr_t variable; /* where the call stored the handle */
    const void *thread;
    uint64_t number; /* among the lives of its type */
    hd_deed birth;
    bool is_lent; /* the program need not free it */

    /* Of a request. */
    bool is_active;
    bool is_settled; /* a twin has ended, which may have been this one */
    hd_deed start;
    hd_loan *loan;
} hd_life;

/* How a life ended. */
typedef struct {
    uint64_t number; /* 0 if none has */
    hd_deed birth, end;
} hd_epitaph;

/* Valid until the next handle of its type is added. */
typedef struct {
    hd_life *oldest, *newest; /* NULL once it is freed */
    uint32_t lives;
    bool is_predefined, is_uncommitted;
    hd_epitaph last;
    uint64_t named_by; /* the last array of requests that held it, */
    uint32_t namings;  /* and how often */
} hd_handle;

/* "communicator"; NULL for the types that are not followed. */
const char *hd_handle_noun(heddle_mpi_type type);

/* Reads a handle of any type from a variable or an array. */
heddle_mpi_handle hd_handle_read(heddle_mpi_type type, uintptr_t variable, size_t index);

/* NULL for a handle that no call has been seen to return. */
hd_handle *hd_handle_find(heddle_mpi_type type, heddle_mpi_handle handle);

/* NULL for a predefined handle, and without memory. */
hd_life *hd_life_begin(heddle_mpi_type type, heddle_mpi_handle handle, uintptr_t variable,
                       hd_deed birth);

/* The life that a call which names these variables most likely means. `emptied` asks for one whose
 * variable is null by now. */
hd_life *hd_life_choose(const hd_handle *known, uintptr_t variables, size_t count, bool emptied);

/* `variable` is the one through which it was freed. */
void hd_life_end(heddle_mpi_type type, hd_handle *known, hd_life *life, uintptr_t variable,
                 hd_deed end);

/* The last life to end through this variable, or through any if that is 0. NULL if none is known.
 */
const hd_epitaph *hd_life_last_ended(heddle_mpi_type type, uintptr_t variable);

/* Records each life as a leak, once. */
void hd_lives_report_leaks(void);
