/* Finds the workers whose waits may pass for work, so that no balance is given for them. */
#pragma once

#include "host/blame/path_roles.h"
#include "host/model/job.h"

/* How many of `workers`, which are the hd_thread_profile of one process, belong to a threading
 * runtime without an agent, or to a library's pool whose own code heddle could not explain. */
uint64_t hd_count_unknown_workers(hd_path_roles *roles, const GPtrArray *workers);
