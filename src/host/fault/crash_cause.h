/* Puts the cause of a crash into words. Results are to be freed. */
#pragma once

#include "host/model/process_snapshot.h"

/* "SIGSEGV", or "signal 40". */
char *hd_signal_name(int signal);

/* Sets the cause and cure of `finding`, and returns the cause in words. The finding has the
 * snapshot's crash stack, which loses the frames inside abort, throw and exit. */
char *hd_crash_cause(const hd_process_snapshot *snapshot, hd_finding *finding);

/* "MPI_Send to 1, tag 7" */
char *hd_recent_call_words(const hd_recent_call *call);
