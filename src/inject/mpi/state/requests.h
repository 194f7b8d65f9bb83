/* The one table of requests. A tool near the bottom of the stack keeps the table, so every other
 * tool finds a new request as soon as heddle_mpi_next() returns. A tool that follows requests
 * attaches data of its own to them, and its hooks are told what becomes of each.
 *
 * A handle does not always name one request. Both MPIs give one handle to all operations that
 * finish at once, called twins, and a call that ends one twin is taken to mean the twin that was
 * stored in its variable. With several threads, MPI may also reuse a handle before the call that
 * completed the handle's last request has returned. The table tells those two requests apart. */
#pragma once

#include "inject/mpi/entry/arguments.h"

typedef struct hd_mpi_request {
    struct hd_mpi_request *older; /* with the same handle */
    uintptr_t variable;           /* where its call stored the handle */
    const void *thread;           /* that made the request */
    uint64_t serial;
    uint32_t followers; /* a bit for each follower that has attached data */
    bool is_persistent, is_active, is_cancelled, may_be_twin;
} hd_mpi_request;

typedef enum {
    HD_REQUEST_STARTING,  /* before MPI_Start; `is_active` has yet to be set */
    HD_REQUEST_STARTED,   /* after MPI_Start has succeeded */
    HD_REQUEST_INSPECTED, /* MPI_Request_get_status or its like found the active request complete */
    HD_REQUEST_COMPLETED, /* by a wait or a test, and no longer active */
    HD_REQUEST_ENDED,     /* the last event; a request that is still active was abandoned */
    HD_REQUEST_EVENTS
} hd_mpi_request_event_kind;

typedef struct {
    const heddle_mpi_call *call; /* that caused the event */
    heddle_mpi_handle handle;    /* as it was before that call */
    const hd_mpi_request *request;
    const void *status; /* when inspected or completed; NULL if the request failed */
} hd_mpi_request_event;

/* Runs on the calling thread, without the table's lock, for requests that have the follower's data.
 */
typedef void hd_mpi_request_hook(const hd_mpi_request_event *event, void *data);

/* Which twins a follower needs. A program that never completes its short sends costs MPI no memory,
 * so only a check may have the table keep all. */
typedef enum {
    HD_TWINS_NONE,
    HD_TWINS_NEWEST, /* A new twin ends the one before. */
    HD_TWINS_ALL,
} hd_mpi_twins;

typedef struct {
    size_t data_size;
    /* Does the tool follow the requests that this function makes? NULL stands for all. */
    bool (*wants)(const heddle_mpi_description *function);
    hd_mpi_twins twins;
    hd_mpi_request_hook *hooks[HD_REQUEST_EVENTS]; /* each may be NULL */
    uint32_t bit, offset;                          /* the table's own */
} hd_mpi_follower;

/* From a tool's start function. The tool must come before `requests` in tools.txt. */
void hd_mpi_follow_requests(hd_mpi_follower *follower);

/* Copies `data` to the request that the call has just made. NULL if that request is not in the
 * table, and then no hook will be called for the data. */
const hd_mpi_request *hd_mpi_request_attach(const hd_mpi_follower *follower,
                                            const heddle_mpi_call *call, const void *data);

/* The newest request with this handle, if that has the follower's data. Another thread can end a
 * twin at any time, so the data is also copied to `copy`, unless that is NULL. */
const hd_mpi_request *hd_mpi_request_find(const hd_mpi_follower *follower, heddle_mpi_handle handle,
                                          void *copy);

/* Visits the follower's data of all requests, for a process that fails. It visits none if the table
 * is in use. */
void hd_mpi_requests_each(const hd_mpi_follower *follower,
                          void (*visit)(const void *data, void *context), void *context);

static inline void *hd_mpi_request_data(const hd_mpi_follower *follower,
                                        const hd_mpi_request *request)
{
    return (char *)request + follower->offset;
}

/* After a test that was given some request has succeeded: did the test complete any? */
bool hd_mpi_completed_any(const heddle_mpi_call *call);

/* The rest is for the short way, which has no record of its call. That way is open only while the
 * table has one follower, whose hooks for completing and ending must do without the event's call.
 */
bool hd_mpi_requests_have_one_follower(void);

/* Adds the receive that a call has just stored in `variable`. Returns the follower's data, which
 * the caller fills, or NULL. */
void *hd_mpi_request_add_receive(const hd_mpi_follower *follower, uintptr_t variable);

/* For a new request that nobody follows, while hd_mpi_concurrent. */
void hd_mpi_request_note_unwanted(uintptr_t variable);

/* How many requests the table holds, and the serial of the latest that it was given. */
extern _Atomic size_t hd_mpi_requests_held;
extern _Atomic uint64_t hd_mpi_requests_serial;

/* A call that began at `serial` has completed the request. False, with nothing done, if that needs
 * the next function. */
bool hd_mpi_request_complete(heddle_mpi_handle handle, uint64_t serial, const void *status);

/* Reports what is left to report of a wait or a test, which found `handles` in its variables. */
void hd_mpi_requests_report(const heddle_mpi_call *call, const heddle_mpi_handle *handles,
                            uint64_t serial, int error);
