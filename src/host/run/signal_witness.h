/* A signal sent to heddle alone must be passed on to the job, but one sent to the whole process
 * group has reached the job already, and a second Ctrl-C makes mpirun abort. The kernel does not
 * say which it was, so an idle process in the same group bears witness. */
#pragma once

#include "host/util/subprocess.h"

#include <signal.h>

typedef struct {
    hd_forked process;
    gint64 due_us; /* for the next try to start it */
} hd_witness;

/* Starts the witness if there is none, as at first, or after the job has ended it for want of
 * tasks. The signals in question must be blocked. End the process with hd_forked_end. */
void hd_witness_keep(hd_witness *witness);

/* Did the witness get this signal too? Each delivery counts once. */
bool hd_witness_saw(hd_forked witness, const siginfo_t *info);
