/* What the parts of OpenBLAS's agent share. Signal-safe.
 *
 * One library holds both the pool and the work, so the agent owns only a few functions of it. It
 * knows none of the library's data: a job belongs to the call that is under way. */
#pragma once

#include "core/base/classifier.h"
#include "heddle/agent.h"
#include "inject/runtime/thread.h"

typedef enum {
    HD_BLAS_SERVER, /* what a thread of the pool starts in */
    HD_BLAS_RUN,    /* exec_blas, which hands out jobs, does the first, and waits */
    HD_BLAS_START,
    HD_BLAS_WAIT,
    HD_BLAS_ROLES,
} hd_blas_role;

/* Makes the function at `entry` the agent's, if it is in OpenBLAS. */
void hd_blas_learn(hd_blas_role role, uintptr_t entry);

/* HD_BLAS_ROLES for code that is not the agent's. */
hd_blas_role hd_blas_role_at(uintptr_t address);

/* The call for which a thread of the program has handed out jobs. */
typedef struct {
    _Atomic heddle_origin origin; /* 0 between such calls */
    /* While exec_blas runs: its address, and one on the stack just outside it. */
    volatile uintptr_t run, anchor;
} hd_blas_request;

/* NULL if the thread has made none, or when out of memory. */
hd_blas_request *hd_blas_request_of(hd_thread *thread);
hd_blas_request *hd_blas_provide_request(hd_thread *thread);
