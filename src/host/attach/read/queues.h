/* Pending sends and receives, read through the MPI's own message-queue library. */
#pragma once

#include "host/attach/read/variables.h"
#include "host/model/process_snapshot.h"

/* Whether the process's MPI names such a library at all. */
bool hd_has_queue_library(hd_variables *variables, pid_t pid);

/* Sets `pending` or `pending_problem` in each snapshot. This runs foreign code, so it belongs in a
 * process of its own. */
void hd_read_queues(const GPtrArray *snapshots);
