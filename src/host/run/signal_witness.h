/* A signal sent to heddle alone must be passed on to the job, but one sent to the whole process
 * group has reached the job already, and a second Ctrl-C makes mpirun abort. The kernel does not
 * say which it was, so an idle process in the same group bears witness. */
#pragma once

#include "host/util/subprocess.h"

/* The signals in question must be blocked. End the witness with hd_forked_end. */
hd_forked hd_witness_start(void);

/* Did the witness get this signal too? Each delivery counts once. */
bool hd_witness_saw(hd_forked witness, int signal);
