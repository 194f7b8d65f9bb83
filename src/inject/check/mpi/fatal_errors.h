/* MPI_ERRORS_ARE_FATAL would end the job before the check could say where and why. So a handler of
 * ours stands in for it on communicators, records the fault, and then lets MPI end the job. The
 * program still sees and sets MPI_ERRORS_ARE_FATAL. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* After MPI_Init, and in MPI_Finalize. */
void hd_fatal_errors_start(void);
void hd_fatal_errors_stop(void);

/* In place of heddle_mpi_next(), for the calls that get and set a communicator's handler. */
int hd_follow_errhandler(heddle_mpi_call *call);

typedef struct {
    const char *name; /* of the call; NULL outside one */
    uintptr_t site;
    unsigned mismatches_before;
    bool can_wait; /* an error may return to the wrapper, and end the job from there */
    int code;
    heddle_mpi_handle comm;
} hd_error_watch;

/* Around each call. The first returns what the second must be given. */
hd_error_watch hd_errors_watch(const heddle_mpi_call *call);
void hd_errors_judge(int error, hd_error_watch outer);

/* Has the current call met one? MPICH 5 returns success once a handler has returned. */
bool hd_fatal_error_is_pending(void);
