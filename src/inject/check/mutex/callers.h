/* Where a call on a lock comes from. Signal-safe. */
#pragma once

#include "core/format/profile.h"
#include "inject/threads/pthread/watch.h"

/* The calling thread's path. HD_NODE_ROOT if the program need not answer for the call: on a thread
 * that is not measured, inside MPI, and from a threading runtime. */
hd_node_id hd_lock_call_path(const hd_lock_call *call);
