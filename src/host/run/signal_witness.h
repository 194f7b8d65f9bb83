/* A signal sent to heddle alone must be passed on to the job, but one sent to the whole process
 * group has reached the job already, and a second Ctrl-C makes mpirun abort. The kernel does not
 * say which it was, so an idle process in the same group bears witness. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid; /* not positive if it could not be started */
    int socket;
} hd_witness;

/* The signals in question must be blocked. */
hd_witness hd_witness_start(void);

/* Did the witness get this signal too? Each delivery counts once. */
bool hd_witness_saw(const hd_witness *witness, int signal);

void hd_witness_stop(const hd_witness *witness);
