/* Pending sends and receives, read through the MPI's own message-queue library. */
#pragma once

#include "host/attach/read/variables.h"

#include <jansson.h>

/* Whether the process's MPI names such a library at all. */
bool hd_has_queue_library(hd_variables *variables, pid_t pid);

/* For each [rank, pid] row, either a string that says why its queues cannot be read, or a list of
 * {"kind": "send" | "receive" | "unexpected", "peer", "tag", "bytes", "communicator"}, where a
 * wildcard is null. This runs foreign code, so it belongs in a process of its own. */
json_t *hd_answer_queues(const json_t *rows);
