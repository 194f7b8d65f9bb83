/* When, and from which threads, the program may call MPI. */
#pragma once

#include "inject/mpi/entry/tool.h"

/* Is the function bound by those rules at all? */
bool hd_phase_governs(heddle_mpi_function function);

/* Reports a call that breaks them. False if MPI is not running, so that nothing can be asked. */
bool hd_phase_enter(const heddle_mpi_call *call);
void hd_phase_leave(void);

/* For a call that a Fortran binding is about to serve: it may end the job before any tool runs. */
void hd_phase_check_binding(heddle_mpi_function function);

/* Around MPI_Init and MPI_Init_thread. */
void hd_phase_before_init(const heddle_mpi_call *call);
void hd_phase_after_init(void);

/* A session has a thread level of its own, so none is enforced from then on. */
void hd_phase_note_session(void);

void hd_phase_before_finalize(void);

/* The job is being ended by an error or by MPI_Abort, so MPI_Finalize is not owed. */
void hd_phase_excuse_finalize(void);
